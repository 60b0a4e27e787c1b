// The words for a fault of a kernel's own.
#pragma once

#include "replay/state/fault.hpp"

namespace clr {

struct Wording {
  std::string verdict;
  std::string advice;
};

/// Its verdict follows "Kernel k is at fault: ".
Wording fault_wording(const Fault& fault);
/// What happens at the place of the incident with that index.
std::string label_of(const Fault& fault, size_t index);
/// What the kernel's probes have seen, as sentences. None for a fault that the simulator has found.
std::vector<std::string> probe_evidence(const Fault& fault);
/// "tile.h:12", or "line 12" in the program's own text.
std::string place_text(const SourcePlace& place);

}  // namespace clr
