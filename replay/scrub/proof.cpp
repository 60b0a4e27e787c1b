#include "replay/scrub/proof.hpp"

#include "replay/source/driver_log.hpp"
#include "replay/state/describe.hpp"
#include "replay/text/look_up.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

std::string ending_of(const Facts& facts) {
  const std::optional<Stop>& stop = facts.stop;
  if (!stop) return "runs to the end";
  using enum StopKind;
  return formatted("{} at command {}", look_up(stop->kind, {{failed, "fails"}, {crashed, "crashes"}, {hung, "hangs"}}),
                   stop->command);
}

/// Empty if there is none. Bytes that nothing wrote do not count.
std::string difference_between(const Side& first, const Side& second, double timeout, Catalog& catalog,
                               uint64_t& readbacks) {
  if (ending_of(*first.facts) != ending_of(*second.facts))
    return formatted("the first {}, and the second {}", ending_of(*first.facts), ending_of(*second.facts));
  const Comparison comparison = judge_sides(first, second, {{{.exact = true}}, timeout}, catalog).comparison;
  readbacks = comparison.compared;
  if (comparison.first) return describe_command(*first.view.file, comparison.first->command) + " gives other values";
  return comparison.other_work;
}

/// The lines of the errors in the builds that fail, which a trace may be there to show.
std::multiset<uint64_t> error_lines(const Run& run) {
  std::multiset<uint64_t> lines;
  for (const LogMessage& message :
       read_driver_log(joined(run.remarks(), "\n") + "\n" + run.facts().stop.value_or(Stop()).log)) {
    if (message.error_line) lines.insert(*message.error_line);
  }
  return lines;
}

std::vector<std::string> printed_lines(const Run& run) {
  std::vector<std::string> lines;
  for (const Note& note : run.facts().notes) {
    if (note.kind == NoteKind::output) lines = split(note.text, '\n');
  }
  std::ranges::sort(lines);
  return lines;
}

}  // namespace

Proof prove_same_results(const OpenTrace& original, const OpenTrace& copy, const Configuration& device, double timeout,
                         Catalog& catalog, Remarks& remarks) {
  const Run before(original, device, {timeout});
  const Run after(copy, device, {timeout});
  Proof proof;
  const Side expected = replayed_side(original, before, device);
  std::string difference =
      difference_between(expected, replayed_side(copy, after, device), timeout, catalog, proof.readbacks);
  proof.errors = error_lines(before).size();
  if (difference.empty() && error_lines(before) != error_lines(after)) difference = "the compiler reports other errors";
  if (difference.empty()) {
    if (before.facts().stop) proof.stop = ending_of(before.facts());
    if (printed_lines(before) != printed_lines(after))
      remarks.add("the copy's kernels print other text than the original's");
    return proof;
  }
  const Run again(original, device, {timeout});
  const std::string own =
      difference_between(expected, replayed_side(original, again, device), timeout, catalog, proof.readbacks);
  if (!own.empty()) {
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
