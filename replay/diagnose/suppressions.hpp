#pragma once

#include "replay/diagnose/finding.hpp"

namespace clr {

/// The faults that a user has waived. Each line of the file is "CAUSE KERNEL [[FILE:]LINE]".
class Suppressions {
 public:
  /// An empty path gives none. Throws Error, naming the line that makes no sense.
  explicit Suppressions(const std::string& path);

  /// `kernel` is empty, and `place` has no line, for a finding without them.
  bool cover(Cause cause, std::string_view kernel, const SourcePlace& place);
  bool cover(const Finding& finding);
  /// A sentence for each line that has covered nothing.
  std::vector<std::string> unused() const;

 private:
  struct Rule {
    size_t number = 0;  ///< Of its line in the file.
    std::optional<Cause> cause;
    std::string kernel;  ///< "*" for any.
    std::string file;    ///< The end of a path. Empty for the program's own text.
    uint32_t line = 0;   ///< Zero for any.
    bool is_used = false;
  };

  std::string path_;
  std::vector<Rule> rules_;
};

/// The line of such a file that covers a finding.
std::string suppression_for(const Finding& finding);

/// In any letter case. Throws Error if it is none of those that the command looks for.
Cause cause_named(std::string_view name, std::span<const Cause> among, std::string_view command);

}  // namespace clr
