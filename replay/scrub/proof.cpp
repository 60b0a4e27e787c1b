#include "replay/scrub/proof.hpp"

#include "replay/report/terminal.hpp"
#include "replay/state/describe.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

std::string ending_of(const Run& run) {
  const std::optional<Stop>& stop = run.facts().stop;
  if (!stop) return "runs to the end";
  constexpr std::array verbs{"fails", "crashes", "hangs"};
  return formatted("{} at command {}", verbs[static_cast<size_t>(stop->kind)], stop->command);
}

/// Empty if there is none.
std::string difference_between(const Run& first, const Run& second, uint64_t& readbacks) {
  if (ending_of(first) != ending_of(second))
    return formatted("the first {}, and the second {}", ending_of(first), ending_of(second));
  readbacks = 0;
  StepReader firsts(first.result());
  StepReader seconds(second.result());
  // A copy may fold a blocking call's return into its step where the original does not.
  const auto next_command = [](StepReader& reader, Step& step) {
    while (reader.next(step)) {
      if (step.number != 0) return true;
    }
    return false;
  };
  for (Step one, other; next_command(firsts, one) && next_command(seconds, other);) {
    // Which results get out before a stop is a matter of timing.
    if (first.facts().stop && (!one.readback || !other.readback)) continue;
    if (one.readback != other.readback) return describe_command(first.result(), one.number) + " gives other values";
    readbacks += one.readback ? 1 : 0;
  }
  return {};
}

std::vector<std::string> printed_lines(const Run& run) {
  std::vector<std::string> lines;
  for (const Note& note : run.facts().notes) {
    if (note.kind == NoteKind::output) lines = split(note.text, '\n');
  }
  std::sort(lines.begin(), lines.end());
  return lines;
}

}  // namespace

Proof prove_same_results(const OpenTrace& original, const OpenTrace& copy, const Configuration& device, double timeout,
                         Remarks& remarks) {
  const Run before(original, device, {timeout});
  const Run after(copy, device, {timeout});
  Proof proof;
  const std::string difference = difference_between(before, after, proof.readbacks);
  if (difference.empty()) {
    if (before.facts().stop) proof.stop = ending_of(before);
    if (printed_lines(before) != printed_lines(after))
      remarks.add("the copy's kernels print other text than the original's");
    return proof;
  }
  if (const std::string own = difference_between(before, Run(original, device, {timeout}), proof.readbacks);
      !own.empty()) {
    throw Error(formatted(
        "nothing was written, since nothing can be proved on {}: two replays of the original differ ({}). Choose "
        "another --device, or write the copy unproved with --no-check",
        device.label(), own));
  }
  const std::optional<Stop>& stop = after.facts().stop;
  throw Error(formatted(
      "nothing was written, since on {} the original and the copy differ: {}. --keep NAME spares an identifier, and "
      "--keep-strings the string literals{}",
      device.label(), difference, stop && !trimmed(stop->log).empty() ? "\n" + indented(trimmed(stop->log)) : ""));
}

}  // namespace clr
