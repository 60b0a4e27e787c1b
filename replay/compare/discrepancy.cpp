#include "replay/compare/discrepancy.hpp"

#include "replay/compare/discrepancy_details.hpp"
#include "replay/compare/line_up.hpp"
#include "replay/compare/program_text.hpp"
#include "replay/source/signatures.hpp"
#include "replay/state/describe.hpp"
#include "replay/text/look_up.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// Each look at the bytes behind two digests reads both traces again.
constexpr int most_looks_at_inputs = 8;

struct NodePair {
  const Lined::Node* expected;
  const Lined::Node* actual;
  bool leads_to_difference;
};

class DiscrepancySearch {
 public:
  DiscrepancySearch(const LineUp& lined, Comparison& comparison) : lined_(lined), comparison_(comparison) {
    const std::vector<Lined::Node>& readbacks = lined.actual.readbacks;
    std::vector<bool> leading(lined.actual.launches.size());
    for (size_t index = 0; index < readbacks.size() && comparison.first; ++index) {
      if (readbacks[index].command != comparison.first->command) continue;
      leading = ancestors(lined.actual, index);
      differing_ = &readbacks[index];
    }
    result_.launches = gather(lined.expected.launches, lined.actual.launches, leading);
    result_.readbacks = gather(lined.expected.readbacks, readbacks, std::vector<bool>(readbacks.size()));
    std::ranges::sort(pairs_, {}, [](const NodePair& pair) { return pair.actual->command; });
    for (size_t index = 1; index < pairs_.size(); ++index)
      result_.reordered += pairs_[index].expected->command < pairs_[index - 1].expected->command ? 1 : 0;
    std::stable_partition(pairs_.begin(), pairs_.end(), [](const NodePair& pair) { return pair.leads_to_difference; });
  }

  Correspondence run() {
    search_calls();
    search_programs(&Lined::Program::source, source_discrepancy);
    search_programs(&Lined::Program::options, options_discrepancy);
    search_inputs();
    if (differing_ != nullptr) add_results();
    for (auto& [rank, discrepancy] : found_) result_.discrepancies.push_back(std::move(discrepancy));
    return std::move(result_);
  }

 private:
  uint64_t gather(const std::vector<Lined::Node>& expected, const std::vector<Lined::Node>& actual,
                  const std::vector<bool>& leading) {
    const size_t before = pairs_.size();
    for (size_t index = 0; index < actual.size(); ++index) {
      const Lined::Node& node = actual[index];
      if (node.partner != no_partner)
        pairs_.push_back({&expected[node.partner], &node, leading[index] || &node == differing_});
    }
    return pairs_.size() - before;
  }

  /// Those that decide the verdict come first, and among equals the earliest.
  struct Rank {
    bool is_incidental = false;
    CommandNumber at = 0;
    auto operator<=>(const Rank&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 misreads it.
  };

  void add(Discrepancy discrepancy, const NodePair& pair) {
    discrepancy.leads_to_difference = pair.leads_to_difference;
    found_.emplace(Rank{!pair.leads_to_difference, pair.actual->command}, std::move(discrepancy));
  }

  /// The first launch without a counterpart or, failing that, the first such read-back.
  static Discrepancy::Place first_unpaired(const Lined& side) {
    for (const auto* nodes : {&side.launches, &side.readbacks}) {
      const auto node = std::ranges::find(*nodes, no_partner, &Lined::Node::partner);
      if (node != nodes->end()) return call_at(side, node->command);
    }
    return {0, "nothing like it", ""};
  }

  static void mention_failure(const Lined& side, const Lined& other, Discrepancy::Place& place) {
    std::optional<std::pair<CommandNumber, std::string>> first;
    for (const auto& [failure, command] : side.failures) {
      if (!other.failures.contains(failure) && (!first || command < first->first)) first = {command, failure};
    }
    if (!first || (place.command != 0 && place.command < first->first)) return;
    place.detail += formatted("{}at command {}, {}", place.detail.empty() ? "" : "; ", first->first, first->second);
  }

  void add_unpaired() {
    const bool work_differs = lined_.work_differs();
    std::vector<std::string> clauses;
    std::string cut_short;
    for (const Lined* side : {&lined_.expected, &lined_.actual}) {
      std::vector<std::string> surplus;
      if (const uint64_t count = side->launches.size() - result_.launches)
        surplus.push_back(counted(count, "launch", "launches"));
      if (const uint64_t count = side->readbacks.size() - result_.readbacks)
        surplus.push_back(counted(count, "read-back"));
      if (!surplus.empty()) clauses.push_back(formatted("{} in {}", joined(surplus, " and "), side->file->path()));
      if (side->file->ending() != Ending::complete) cut_short += formatted("; {} lacks its end", side->file->path());
    }
    Discrepancy::Place expected = first_unpaired(lined_.expected);
    Discrepancy::Place actual = first_unpaired(lined_.actual);
    mention_failure(lined_.expected, lined_.actual, expected);
    mention_failure(lined_.actual, lined_.expected, actual);
    const CommandNumber at = actual.command != 0 ? actual.command : expected.command;
    if (work_differs) {
      comparison_.other_work = formatted("{} has {} where {} has {}", lined_.expected.file->path(),
                                         expected.description, lined_.actual.file->path(), actual.description);
      comparison_.other_work_command = at;
    }
    const std::string summary = "nothing corresponds to " + joined(clauses, ", or to ") + cut_short;
    found_.emplace(Rank{!work_differs, at}, Discrepancy{Aspect::calls, summary, expected, actual});
  }

  void add_call(const NodePair& pair, std::string summary) {
    const Discrepancy::Place expected = call_at(lined_.expected, pair.expected->command);
    add({Aspect::calls, std::move(summary), expected, call_at(lined_.actual, pair.actual->command)}, pair);
  }

  void search_calls() {
    if (lined_.work_differs()) return add_unpaired();
    for (const NodePair& pair : pairs_) {
      if (pair.expected->grouping != pair.actual->grouping)
        return add_call(pair, "a launch has another work-group size, or other local memory");
    }
    // Only where results differ can the order have mattered.
    if (lined_.shares_inputs && differing_ != nullptr)
      return add_call(pairs_.front(), "launches that may write to the same memory come in another order");
    const auto nodes_of = [](const Lined& side) { return side.launches.size() + side.readbacks.size(); };
    if (std::max(nodes_of(lined_.expected), nodes_of(lined_.actual)) > pairs_.size()) add_unpaired();
  }

  void search_programs(uint64_t Lined::Program::*digest,
                       Discrepancy (*explain)(const LineUp&, const ProgramRef&, const ProgramRef&)) {
    for (const NodePair& pair : pairs_) {
      if (pair.expected->built_at == 0 || pair.actual->built_at == 0) continue;
      const Lined::Program& expected = lined_.expected.programs.at(pair.expected->built_at);
      const Lined::Program& actual = lined_.actual.programs.at(pair.actual->built_at);
      if (expected.*digest != actual.*digest) return add(explain(lined_, expected.program, actual.program), pair);
    }
  }

  void search_inputs() {
    int looks = 0;
    for (const NodePair& pair : pairs_) {
      if (pair.expected->own_inputs == pair.actual->own_inputs) continue;
      result_.inputs_unsettled = ++looks > most_looks_at_inputs;
      unsettled_leads_ = result_.inputs_unsettled && pair.leads_to_difference;
      if (result_.inputs_unsettled) return;
      if (auto discrepancy = inputs_discrepancy(lined_, pair.expected->command, pair.actual->command))
        return add(std::move(*discrepancy), pair);
    }
  }

  void add_results() {
    const auto is_regrouped = [](const NodePair& pair) {
      return pair.leads_to_difference && pair.expected->grouping != pair.actual->grouping;
    };
    const auto leads = [](const auto& each) { return each.second.leads_to_difference; };
    Discrepancy found{Aspect::results, "a read-back differs"};
    if (!unsettled_leads_ && std::ranges::none_of(found_, leads) && std::ranges::none_of(pairs_, is_regrouped))
      found.summary += ", though the calls, source, options and inputs behind it are the same";
    const Sample& sample = comparison_.first->values.samples.front();
    const CommandNumber at = lined_.expected.readbacks[differing_->partner].command;
    found.expected = {at, describe_command(*lined_.expected.file, at), sample.expected + " at " + sample.place};
    found.actual = {differing_->command, comparison_.first->description, sample.actual + " at " + sample.place};
    found_.emplace(Rank{.at = differing_->command}, std::move(found));
  }

  const LineUp& lined_;
  Comparison& comparison_;
  const Lined::Node* differing_ = nullptr;
  std::vector<NodePair> pairs_;  ///< Those that lead to the first difference, and then the rest; each part in order.
  std::multimap<Rank, Discrepancy> found_;
  bool unsettled_leads_ = false;
  Correspondence result_;
};

}  // namespace

std::string_view aspect_name(Aspect aspect) {
  using enum Aspect;
  return look_up(
      aspect, {{calls, "calls"}, {source, "source"}, {options, "options"}, {inputs, "inputs"}, {results, "results"}});
}

std::string_view Correspondence::state_of(Aspect aspect, const Comparison& comparison) const {
  if (std::ranges::count(discrepancies, aspect, &Discrepancy::aspect) > 0) return "different";
  if (aspect == Aspect::results)
    return comparison.compared == 0 ? "not compared" : comparison.close > 0 ? "close" : "same";
  if (aspect == Aspect::inputs) return inputs_unsettled || launches + readbacks == 0 ? "not compared" : "same";
  return aspect == Aspect::calls || launches > 0 ? "same" : "not compared";
}

Correspondence find_discrepancies(const LineUp& lined, Comparison& comparison) {
  return DiscrepancySearch(lined, comparison).run();
}

}  // namespace clr
