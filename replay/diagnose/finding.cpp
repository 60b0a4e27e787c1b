#include "replay/diagnose/finding.hpp"

#include "replay/state/describe.hpp"

namespace clr {

std::string_view cause_name(Cause cause) {
  constexpr std::array names{"barrier-divergence", "race",     "out-of-bounds", "uninitialized",
                             "host-sync",          "compiler", "runtime",       "fast-math",
                             "undetermined",       "order",    "rounding"};
  return names[static_cast<size_t>(cause)];
}

std::string Difference::place() const {
  const LastWriter& writer = values.writer;
  return writer.kernel && writer.argument ? describe_argument(*writer.kernel, *writer.argument) + ", " + memory->label()
                                          : memory->label();
}

int Diagnosis::exit_status() const {
  if (std::any_of(findings.begin(), findings.end(), [](const Finding& each) { return !is_harmless(each.cause); }))
    return 1;
  return complete ? 0 : 2;
}

}  // namespace clr
