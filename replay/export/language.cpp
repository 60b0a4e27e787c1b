#include "replay/export/language.hpp"

#include <cmath>

#include "replay/compare/default_tolerance.hpp"
#include "replay/source/tokens.hpp"
#include "trace/invariant.hpp"

/// The files of these names in this folder, which the build embeds.
namespace clr::assets {
extern const std::string_view runtime_c, runtime_py;
}  // namespace clr::assets

namespace clr::repro {
namespace {

/// Compilers take much more than linear time over one long function.
constexpr size_t statements_in_function = 200;

constexpr std::string_view c_includes = R"(#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/opencl.h>
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
)";

/// Items with commas between them, in lines that fit.
std::string wrapped(const Words& items, std::string_view indent) {
  constexpr size_t width = 110;
  std::string result;
  size_t column = width;
  for (const std::string& item : items) {
    const bool breaks = column + item.size() + 2 > width;
    if (!result.empty()) result += breaks ? ",\n" : ", ";
    if (breaks) result += indent;
    column = (breaks ? indent.size() : column + 2) + item.size();
    result += item;
  }
  return result;
}

/// A runtime's sections, each of which starts at a line with this marker.
std::vector<Section> sections_of(std::string_view runtime, std::string_view marker) {
  const std::string opening = "\n" + std::string(marker);
  std::vector<Section> sections;
  for (size_t at = runtime.find(opening); at != std::string::npos;) {
    const size_t names = at + opening.size();
    const size_t body = runtime.find('\n', names);
    at = runtime.find(opening, body);
    sections.push_back({split(runtime.substr(names, body - names), ' '),
                        std::string(trimmed(runtime.substr(body, at - body))) + "\n"});
  }
  return sections;
}

/// The sections that the code needs, directly or through later sections.
Words sections_used(const std::vector<Section>& sections, std::string_view code) {
  std::set<std::string> used;
  // Python is near enough to C for this, as long as no helper's name follows "//" in a line.
  const auto add_words_of = [&](std::string_view text) {
    for (const Token& token : tokenise_into_directives(text)) used.insert(token.text);
  };
  add_words_of(code);
  Words texts;
  for (auto section = sections.rbegin(); section != sections.rend(); ++section) {
    if (std::ranges::none_of(section->names, [&](const std::string& name) { return used.contains(name); })) continue;
    add_words_of(section->text);
    texts.insert(texts.begin(), section->text);
  }
  return texts;
}

class CLanguage final : public Language {
 public:
  explicit CLanguage(const Tolerance& tolerance) : tolerance_(tolerance) {}

  std::string_view pattern(const Phrase& phrase) const override { return phrase.c; }

  std::string string_literal(std::string_view text) const override {
    std::string result = "\"";
    for (const char letter : text) {
      // A question mark could start a trigraph.
      if (letter == '"' || letter == '\\' || letter == '?') result += '\\';
      const auto byte = static_cast<unsigned char>(letter);
      result += byte < ' ' || byte > '~' ? formatted("\\{:03o}", byte) : std::string(1, letter);
    }
    return result + '"';
  }

  std::string type_name(Scalar scalar) const override {
    if (scalar.kind == ScalarKind::signed_normalized) scalar.kind = ScalarKind::signed_integer;
    if (scalar.kind == ScalarKind::unsigned_normalized) scalar.kind = ScalarKind::unsigned_integer;
    scalar.packing = 0;
    return "cl_" + scalar.name();
  }

  std::string literal(Scalar scalar, const uint8_t* bytes) const override {
    expect(std::isfinite(scalar.value(bytes)), "only a finite value is written as a literal");
    std::string text = scalar.text(bytes);
    if (scalar.kind == ScalarKind::floating)
      return text + (text.find_first_of(".e") == std::string::npos ? ".0" : "") + (scalar.size == 4 ? "f" : "");
    if (scalar.size < 8 || scalar.bits(bytes) >> 63 == 0) return text;
    if (scalar.kind == ScalarKind::unsigned_integer) return text + "u";
    return scalar.bits(bytes) << 1 == 0 ? "CL_LONG_MIN" : text;
  }

  std::string array(const std::string& name, Scalar scalar, const Words& literals) const override {
    return definition(formatted("{} {}[{}]", type_name(scalar), name, literals.size()), literals);
  }

  std::string program(const Listing& listing) const override {
    std::string test = listing.arrays;
    for (auto [type, names] : listing.variables) {
      const bool pointers = type.ends_with(" *");
      for (std::string& name : names) name.insert(0, pointers ? "*" : "");
      const std::string base = type.substr(0, type.size() - (pointers ? 2 : 0));
      test += formatted("static {} {};\n", base, trimmed(wrapped(names, "    ")));
    }
    test += functions(listing.blocks);

    std::string text = "/*\n";
    for (const std::string& line : listing.heading) text += line.empty() ? " *\n" : " * " + line + "\n";
    text += formatted(" */\n{}\n", c_includes);
    for (const auto& [name, value] : listing.constants)
      text += formatted("static const char {}[] = {};\n", name, string_literal(value));
    return formatted("{}\n/* ---- Helpers ---- */\n\n{}\n/* ---- The test ---- */\n\n{}", text,
                     joined(sections_used(helpers(listing), test), "\n"), test);
  }

  /// The one section with blanks in it is repeated for each type that is compared.
  std::vector<Section> helpers(const Listing& listing) const override {
    std::vector<Section> all;
    for (Section& section : sections_of(assets::runtime_c, "/*:")) {
      if (!contains(section.names[0], "$")) {
        all.push_back(std::move(section));
        continue;
      }
      for (const auto& [name, scalar] : listing.compared) {
        std::string format = scalar.is_signed() ? "%lld" : "%llu";
        std::string shown = scalar.is_signed() ? "(long long)$0" : "(unsigned long long)$0";
        if (scalar.kind == ScalarKind::floating) {
          format = scalar.size == 8 ? "%.17g" : "%.9g";
          shown = scalar.size == 2 ? "half_value($0)" : "$0";
        }
        const std::string expected = filled_in(shown, {"e"});
        const std::string actual = filled_in(shown, {"a"});
        const Words blanks{name, type_name(scalar), wrong_if(scalar, expected, actual), format, expected, actual};
        all.push_back({{filled_in(section.names[0], blanks)}, filled_in(section.text, blanks)});
      }
    }
    return all;
  }

 private:
  static std::string definition(const std::string& declarator, const Words& values) {
    const std::string items = wrapped(values, "    ");
    const bool fits = declarator.size() + items.size() < 100;
    return formatted("static {} = {{{}}};\n", declarator, fits ? std::string(trimmed(items)) : "\n" + items);
  }

  static std::string functions(const std::vector<Block>& blocks) {
    std::string text;
    Words bodies(1);
    size_t statements = 0;
    for (const Block& block : blocks) {
      if (statements >= statements_in_function) {
        bodies.emplace_back();
        statements = 0;
      }
      statements += block.statements.size();
      for (const Table& table : block.tables)
        text += definition(formatted("const {} {}[]", table.type, table.name), table.values);
      const std::string lines = joined(block.statements, "\n");
      bodies.back() += block.rounds == 1 ? indented(lines, "    ")
                                         : formatted("    for (long long i = 0; i < {}; i++) {{\n{}    }}\n",
                                                     block.rounds, indented(lines, "        "));
    }
    std::string calls = bodies.size() == 1 ? bodies[0] : "";
    for (size_t index = 0; index < bodies.size() && bodies.size() > 1; ++index) {
      text += formatted("\nstatic void part{}(void)\n{{\n{}}}\n", index + 1, bodies[index]);
      calls += formatted("    part{}();\n", index + 1);
    }
    text += "\nint main(int argc, char **argv)\n{\n    choose_device(take_arguments(argc, argv));\n";
    return text + calls + "    return conclude();\n}\n";
  }

  /// The condition under which `a` is wrong beside `e`. It follows judge().
  std::string wrong_if(Scalar scalar, const std::string& expected, const std::string& actual) const {
    if (scalar.packing != 0) return "packed_distance(e, a, values.packing) > values.absolute";
    if (scalar.is_integer() && tolerance_.integer)
      return "(double)(a > e ? (cl_ulong)a - (cl_ulong)e : (cl_ulong)e - (cl_ulong)a) > values.absolute";
    if (scalar.is_integer()) return "a != e";
    if (scalar.kind != ScalarKind::floating) return "abs(a - e) > values.absolute";
    std::string differs = "memcmp(&a, &e, sizeof a) != 0";
    if (tolerance_.exact) return differs;
    differs += formatted(" && !is_close({}, {}, values)", expected, actual);
    if (!tolerance_.is_default() && !tolerance_.ulp) return differs;
    differs += " &&\n                       !";
    if (!tolerance_.is_default())
      return formatted("{}(isfinite({}) && isfinite({}) && ulp_apart(&a, &e, sizeof a) <= values.ulp)", differs,
                       expected, actual);
    const int fraction_bits = scalar.size == 2 ? 10 : scalar.size == 4 ? 23 : 52;
    const int power = std::ilogb(default_tolerance(scalar).smallest_normal);
    return differs + formatted("underflowed({}, {}, 0x1p{}, 0x1p{})", expected, actual, power, power - fraction_bits);
  }

  Tolerance tolerance_;
};

class PythonLanguage final : public Language {
 public:
  std::vector<Section> helpers(const Listing&) const override { return sections_of(assets::runtime_py, "#:"); }

  std::string_view pattern(const Phrase& phrase) const override {
    if (phrase.beyond_python.empty()) return phrase.python;
    throw Inexpressible{formatted("PyOpenCL cannot express {}; the export in C can", phrase.beyond_python)};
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

  std::string program(const Listing& listing) const override {
    std::string test = listing.arrays.empty() ? "" : listing.arrays + "\n";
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
    for (const auto& [name, value] : listing.constants) text += formatted("{} = {}\n", name, string_literal(value));
    return formatted("{}\n# ---- Helpers ----\n\n{}\n\n# ---- The test ----\n\n{}", text,
                     joined(sections_used(helpers(listing), test + "choose_device"), "\n\n"), test);
  }

 private:
  static std::string list(const Words& values) {
    const std::string items = wrapped(values, "    ");
    return formatted("[{}]", items.size() < 60 ? std::string(trimmed(items)) : "\n" + items);
  }
};

}  // namespace

std::string filled_in(std::string_view pattern, const Words& arguments, const Letters& letters) {
  std::string result;
  for (size_t at = pattern.find('$'); at != std::string::npos; at = pattern.find('$')) {
    const char key = pattern.at(at + 1);
    result.append(pattern.substr(0, at)).append(key >= '0' && key <= '9' ? arguments.at(key - '0') : letters.at(key));
    pattern.remove_prefix(at + 2);
  }
  return result.append(pattern);
}

std::unique_ptr<Language> c_language(const Tolerance& tolerance) { return std::make_unique<CLanguage>(tolerance); }
std::unique_ptr<Language> python_language() { return std::make_unique<PythonLanguage>(); }

}  // namespace clr::repro
