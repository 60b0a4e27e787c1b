#pragma once

// What C and Python spell differently, beyond whole phrases: literals, and the frame of the program.

#include <map>
#include <memory>
#include <set>

#include "replay/compare/tolerance.hpp"
#include "replay/export/loops.hpp"
#include "replay/export/phrases.hpp"
#include "trace/records.hpp"

/// The files of these names in this folder, which the build embeds.
namespace clr::assets {
extern const std::string_view runtime_c;
extern const std::string_view runtime_py;
}  // namespace clr::assets

namespace clr::repro {

using Words = std::vector<std::string>;

/// A call of the comparing helper. The settings are its optional arguments, by name.
struct CompareCall {
  Scalar scalar;
  std::string name;
  std::string member;
  std::string actual;
  std::string expected;
  std::vector<std::pair<std::string, std::string>> settings;
};

/// Part of a runtime, with the names that it defines.
struct Section {
  Words names;
  std::string text;
};

struct Listing {
  Words heading;  ///< Lines of the first comment, with nothing that could end it.
  Device reported;
  std::string expected_origin;
  Words arrays;                            ///< Definitions.
  std::map<std::string, Words> variables;  ///< By their type in C.
  std::vector<Block> blocks;

  std::vector<std::pair<std::string_view, std::string>> constants() const {
    return {{"reported_platform", reported.platform},
            {"reported_device", reported.name},
            {"reported_driver", reported.driver_version},
            {"expected_origin", expected_origin}};
  }
};

class Language {
 public:
  virtual ~Language() = default;

  virtual std::string_view file_name() const = 0;
  /// The shell command that builds and runs it.
  virtual std::string_view command() const = 0;
  virtual std::vector<Section> helpers() const = 0;
  /// Nothing if the language cannot say it.
  virtual std::optional<std::string_view> pattern(const Phrase& phrase) const = 0;
  virtual std::string string_literal(std::string_view text) const = 0;
  virtual std::string type_name(Scalar scalar) const = 0;
  /// Exact. A float has to be finite, and no half.
  virtual std::string literal(Scalar scalar, const uint8_t* bytes) const = 0;
  virtual std::string array(const std::string& name, Scalar scalar, const Words& literals) const = 0;
  virtual std::string compare(const CompareCall& call) = 0;
  virtual std::string program(const Listing& listing) const = 0;
};

std::unique_ptr<Language> c_language(const Tolerance& tolerance);
std::unique_ptr<Language> python_language();

/// Replaces $0 to $9, and "$" with a letter. What is put in is not looked at again.
std::string filled_in(std::string_view pattern, const Words& arguments,
                      const std::map<char, std::string>& letters = {});
/// Items with commas between them, in lines that fit.
std::string wrapped(const Words& items, std::string_view indent);

/// A runtime's sections, each of which starts at a line with this marker.
std::vector<Section> sections_of(std::string_view runtime, std::string_view marker);
/// The sections that the code needs, directly or through later sections.
std::vector<std::string> sections_used(const std::vector<Section>& sections, std::string_view code);

}  // namespace clr::repro
