// The words for the steps of a work-item, and for the statement at which it goes wrong.
#pragma once

#include "replay/diagnose/stepping.hpp"
#include "replay/report/finding_text.hpp"
#include "replay/text/json.hpp"

namespace clr {

/// One word, and one sentence.
std::string_view stepping_word(const Stepping& stepping);
std::string stepping_headline(const Stepping& stepping);
std::vector<std::vector<std::string>> stepping_rows(const Stepping& stepping);
/// "7", or "7 -> out + 4 bytes" for a store.
std::string value_text(const SeenStep& step);

// These need a turning point.
std::vector<SourceLine> turning_lines(const Stepping& stepping);
/// A heading, the expression, and its operands.
std::vector<std::vector<std::string>> turning_values(const Stepping& stepping);
/// Sentences on how it leads to the wrong value, and on what cures it.
std::vector<std::string> turning_notes(const Stepping& stepping);
/// For a reader who has the source and nothing else.
std::string turning_sentence(const Stepping& stepping);
Json turning_json(const Stepping& stepping);

std::string stepping_text(const Stepping& stepping);
std::string stepping_json(const Stepping& stepping);

}  // namespace clr
