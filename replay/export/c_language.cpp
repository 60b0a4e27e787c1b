#include <cmath>

#include "replay/compare/default_tolerance.hpp"
#include "replay/export/language.hpp"
#include "replay/text/terminal.hpp"
#include "trace/invariant.hpp"
#include "trace/text.hpp"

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

class CLanguage final : public Language {
 public:
  explicit CLanguage(const Tolerance& tolerance) : tolerance_(tolerance) {}

  std::string_view file_name() const override { return "repro.c"; }
  std::string_view command() const override { return "cc repro.c -lOpenCL -o repro && ./repro"; }
  std::optional<std::string_view> pattern(const Phrase& phrase) const override { return phrase.c; }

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

  std::string compare(const CompareCall& call) override {
    compared_.try_emplace(call.scalar.name(), call.scalar);
    Words settings;
    for (const auto& [name, value] : call.settings) settings.push_back(formatted(".{} = {}", name, value));
    return formatted("compare_{}({}, {}, {}, {}, (struct span){{{}}});", call.scalar.name(), call.name, call.member,
                     call.actual, call.expected, joined(settings, ", "));
  }

  std::string program(const Listing& listing) const override {
    std::string test;
    for (const std::string& each : listing.arrays) test += each;
    for (const auto& [type, names] : listing.variables) {
      Words declarators = names;
      const bool pointers = type.ends_with(" *");
      for (std::string& name : declarators) name.insert(0, pointers ? "*" : "");
      test += formatted("static {} {};\n", type.substr(0, type.size() - (pointers ? 2 : 0)),
                        trimmed(wrapped(declarators, "    ")));
    }
    test += functions(listing.blocks);

    std::string text = "/*\n";
    for (const std::string& line : listing.heading) text += line.empty() ? " *\n" : " * " + line + "\n";
    text += formatted(" */\n{}\n", c_includes);
    for (const auto& [name, value] : listing.constants())
      text += formatted("static const char {}[] = {};\n", name, string_literal(value));
    return formatted("{}\n/* ---- Helpers ---- */\n\n{}\n/* ---- The test ---- */\n\n{}", text,
                     joined(sections_used(helpers(), test), "\n"), test);
  }

  /// The one section with blanks in it is repeated for each type that is compared.
  std::vector<Section> helpers() const override {
    std::vector<Section> all;
    for (Section& section : sections_of(assets::runtime_c, "/*:")) {
      if (!contains(section.names[0], "$")) {
        all.push_back(std::move(section));
        continue;
      }
      for (const auto& [name, scalar] : compared_) {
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
    std::string tables;
    Words bodies(1);
    size_t statements = 0;
    for (const Block& block : blocks) {
      if (statements >= statements_in_function) {
        bodies.emplace_back();
        statements = 0;
      }
      statements += block.statements.size();
      for (const Table& table : block.tables)
        tables += definition(formatted("const {} {}[]", table.type, table.name), table.values);
      const std::string lines = joined(block.statements, "\n");
      bodies.back() += block.rounds == 1 ? indented(lines, "    ")
                                         : formatted("    for (long long i = 0; i < {}; i++) {{\n{}    }}\n",
                                                     block.rounds, indented(lines, "        "));
    }
    std::string parts;
    std::string calls;
    for (size_t index = 0; index < bodies.size() && bodies.size() > 1; ++index) {
      parts += formatted("\nstatic void part{}(void)\n{{\n{}}}\n", index + 1, bodies[index]);
      calls += formatted("    part{}();\n", index + 1);
    }
    return formatted(
        "{}{}\nint main(int argc, char **argv)\n{{\n"
        "    choose_device(argc > 1 ? argv[1] : getenv(\"REPRO_DEVICE\"));\n{}    return conclude();\n}}\n",
        tables, parts, bodies.size() > 1 ? calls : bodies[0]);
  }

  /// The condition under which `a` is wrong beside `e`. It follows judge().
  std::string wrong_if(Scalar scalar, const std::string& expected, const std::string& actual) const {
    if (scalar.is_integer()) return "a != e";
    if (scalar.kind != ScalarKind::floating) return "abs(a - e) > values.absolute";
    std::string differs = "memcmp(&a, &e, sizeof a) != 0";
    if (tolerance_.exact) return differs;
    differs += formatted(" && !is_close({}, {}, values)", expected, actual);
    if (tolerance_.is_default()) {
      const int fraction_bits = scalar.size == 2 ? 10 : scalar.size == 4 ? 23 : 52;
      const int exponent = std::ilogb(default_tolerance(scalar).smallest_normal);
      differs += formatted(" &&\n                       !underflowed({}, {}, 0x1p{}, 0x1p{})", expected, actual,
                           exponent, exponent - fraction_bits);
    } else if (tolerance_.ulp) {
      differs += formatted(
          " &&\n                       !(isfinite({}) && isfinite({}) && ulp_apart(&a, &e, sizeof a) <= values.ulp)",
          expected, actual);
    }
    return differs;
  }

  Tolerance tolerance_;
  std::map<std::string, Scalar> compared_;
};

}  // namespace

std::unique_ptr<Language> c_language(const Tolerance& tolerance) { return std::make_unique<CLanguage>(tolerance); }

}  // namespace clr::repro
