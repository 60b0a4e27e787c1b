#include "replay/state/launches.hpp"

#include "trace/text.hpp"

namespace clr {

std::string Launches::text() const {
  std::string amount = counted(count, "launch", "launches");
  if (first == 1 || count == 0) return amount;
  return count == 1 ? formatted("{} (number {})", amount, first) : formatted("{} ({} to {})", amount, first, last());
}

std::string Launches::what_there_is() const {
  return formatted("the trace has {}{}", text(), first == 1 ? ", counted from 1" : "");
}

}  // namespace clr
