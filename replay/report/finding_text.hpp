// The words for a finding. The terminal, JSON and the HTML page all use these.
#pragma once

#include "replay/diagnose/finding.hpp"

namespace clr {

struct SourceLine {
  std::optional<std::string> file;  ///< Nothing for the program's own text.
  uint32_t line = 0;
  uint32_t column = 0;
  std::string text;
  std::string label;  ///< What happens there.
  std::vector<Frame> calls;
};

/// One sentence.
std::string verdict_of(const Finding& finding);
std::string advice_for(const Finding& finding, const Diagnosis& diagnosis);
std::vector<SourceLine> lines_of(const Finding& finding);
/// "crashes", "hangs" or "is refused".
std::string_view stop_verb(StopKind kind);

}  // namespace clr
