#pragma once

#include "replay/run/catalog.hpp"
#include "replay/survey/survey.hpp"
#include "replay/text/remarks.hpp"

namespace clr {

/// The device that the user named; failing that the recorded one, or the CPU.
Target chosen_or_recorded(const std::string& name, const Survey& survey, Catalog& catalog, Remarks& remarks);

}  // namespace clr
