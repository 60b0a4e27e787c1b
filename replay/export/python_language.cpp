#include "replay/export/language.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr::repro {
namespace {

class PythonLanguage final : public Language {
 public:
  std::string_view file_name() const override { return "repro.py"; }
  std::string_view command() const override { return "python3 repro.py"; }
  std::vector<Section> helpers() const override { return sections_of(assets::runtime_py, "#:"); }

  std::optional<std::string_view> pattern(const Phrase& phrase) const override {
    return phrase.beyond_python.empty() ? std::optional(phrase.python) : std::nullopt;
  }

  // PyOpenCL encodes what it is given as UTF-8, so well-formed sequences are written as the characters that they are.
  std::string string_literal(std::string_view text) const override {
    std::string escaped;
    bool ascii = true;
    for (const char letter : text) {
      if (letter == '"' || letter == '\\') escaped += '\\';
      const auto byte = static_cast<unsigned char>(letter);
      ascii &= byte < 0x80;
      escaped += byte < ' ' || byte > '~' ? formatted("\\x{:02x}", byte) : std::string(1, letter);
    }
    return ascii ? formatted("\"{}\"", escaped) : formatted("b\"{}\".decode(errors=\"surrogateescape\")", escaped);
  }

  std::string type_name(Scalar scalar) const override {
    const char* integer = scalar.is_signed() ? "int" : "uint";
    return formatted("np.{}{}", scalar.kind == ScalarKind::floating ? "float" : integer, 8 * scalar.size);
  }

  std::string literal(Scalar scalar, const uint8_t* bytes) const override {
    std::string text = scalar.text(bytes);
    if (scalar.kind != ScalarKind::floating) return text;
    // Python reads a double first, and rounding twice can miss the float.
    const double value = scalar.value(bytes);
    if (scalar.size == 4 && static_cast<float>(std::strtod(text.c_str(), nullptr)) != value)
      text = formatted("{}", value);
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
  }

  std::string array(const std::string& name, Scalar scalar, const Words& literals) const override {
    return formatted("{} = np.array({}, {}).view(np.uint8)\n", name, list(literals), type_name(scalar));
  }

  std::string compare(const CompareCall& call) override {
    Words arguments{call.name, call.member, call.actual, call.expected, type_name(call.scalar)};
    for (const auto& [name, value] : call.settings) arguments.push_back(formatted("{}={}", name, value));
    return formatted("compare({})", joined(arguments, ", "));
  }

  std::string program(const Listing& listing) const override {
    std::string test;
    for (const std::string& each : listing.arrays) test += each;
    if (!test.empty()) test += '\n';
    for (const Block& block : listing.blocks) {
      for (const Table& table : block.tables) test += formatted("{} = {}\n", table.name, list(table.values));
      const std::string lines = joined(block.statements, "\n");
      test += block.rounds == 1 ? lines + "\n"
                                : formatted("for i in range({}):\n{}", block.rounds, indented(lines, "    "));
    }
    test += "conclude()\n";

    std::string text = "#!/usr/bin/env python3\n";
    for (const std::string& line : listing.heading) text += line.empty() ? "#\n" : "# " + line + "\n";
    text += "from __future__ import annotations\n\n";
    for (const auto& [name, value] : listing.constants()) text += formatted("{} = {}\n", name, string_literal(value));
    return formatted("{}\n# ---- Helpers ----\n\n{}\n\n# ---- The test ----\n\n{}", text,
                     joined(sections_used(helpers(), test + "choose_device"), "\n\n"), test);
  }

 private:
  static std::string list(const Words& values) {
    const std::string items = wrapped(values, "    ");
    return formatted("[{}]", items.size() < 60 ? std::string(trimmed(items)) : "\n" + items);
  }
};

}  // namespace

std::unique_ptr<Language> python_language() { return std::make_unique<PythonLanguage>(); }

}  // namespace clr::repro
