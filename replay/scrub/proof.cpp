#include "replay/scrub/proof.hpp"

#include "replay/source/driver_log.hpp"
#include "replay/state/describe.hpp"
#include "replay/text/look_up.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

std::string ending_of(const Facts& facts) {
  using enum StopKind;
  if (!facts.stop) return "runs to the end";
  const std::string_view verb = look_up(facts.stop->kind, {{failed, "fails"}, {crashed, "crashes"}, {hung, "hangs"}});
  return formatted("{} at command {}", verb, facts.stop->command);
}

/// The lines of the errors in the builds that fail, which a trace may be there to show.
std::multiset<uint64_t> error_lines(const Run& run) {
  std::multiset<uint64_t> lines;
  const std::string log = joined(run.remarks(), "\n") + "\n" + run.facts().stop.value_or(Stop()).log;
  for (const LogMessage& message : read_driver_log(log)) {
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
  const Side first = replayed_side(original, before, device);
  // Empty if there is none. Bytes that nothing wrote do not count.
  const auto difference_from = [&](const OpenTrace& trace, const Run& run) {
    const Side second = replayed_side(trace, run, device);
    if (ending_of(*first.facts) != ending_of(*second.facts))
      return formatted("the first {}, and the second {}", ending_of(*first.facts), ending_of(*second.facts));
    const Comparison comparison = judge_sides(first, second, {{{.exact = true}}, timeout}, catalog).comparison;
    proof.readbacks = comparison.compared;
    if (comparison.first) return describe_command(*first.view.file, comparison.first->command) + " gives other values";
    return comparison.other_work;
  };
  std::string difference = difference_from(copy, after);
  proof.errors = error_lines(before).size();
  if (difference.empty() && error_lines(before) != error_lines(after)) difference = "the compiler reports other errors";
  if (difference.empty()) {
    if (before.facts().stop) proof.stop = ending_of(before.facts());
    if (printed_lines(before) != printed_lines(after))
      remarks.add("the copy's kernels print other text than the original's");
    return proof;
  }
  const Run again(original, device, {timeout});
  if (const std::string own = difference_from(original, again); !own.empty())
    throw Error(formatted(
        "nothing was written, since nothing can be proved on {}: two replays of the original differ ({}). Choose "
        "another --device, or write the copy unproved with --no-check",
        device.label(), own));
  const std::optional<Stop>& stop = after.facts().stop;
  throw Error(formatted(
      "nothing was written, since on {} the original and the copy differ: {}. --keep NAME spares an identifier, and "
      "--keep-strings the string literals{}",
      device.label(), difference, stop && !trimmed(stop->log).empty() ? "\n" + indented(trimmed(stop->log)) : ""));
}

}  // namespace clr
