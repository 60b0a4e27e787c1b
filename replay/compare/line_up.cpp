#include "replay/compare/line_up.hpp"

#include <unordered_set>

#include "replay/compare/program_text.hpp"
#include "replay/os/interrupt.hpp"
#include "replay/source/kernel_types.hpp"
#include "trace/descriptions.hpp"
#include "trace/status.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

using LinedNodes = std::vector<Lined::Node>;

constexpr size_t most_failures_kept = 256;

/// Notes the arguments that every kernel of a name only reads, and returns the roots whose content goes anywhere.
std::set<Id> look_ahead(Lined& side, NamedArguments& read_only) {
  NamedArguments constant;
  NamedArguments writable;
  std::set<Id> observed;
  Tracker tracker;
  StepReader reader(*side.file);
  for (Step step; reader.next(step);) {
    throw_if_interrupted();
    const Effects& effects = tracker.apply(step);
    for (uint32_t index = 0; step.as<CreateKernel>() != nullptr && index < step.parameters.size(); ++index)
      (is_read_only(step.parameters[index]) ? constant : writable).emplace(step.as<CreateKernel>()->name, index);
    if (effects.launch != 0 && effects.kernel && effects.kernel->parameters.empty())
      side.untold_kernels.try_emplace({effects.kernel->program->built_at, effects.kernel->name}, effects.kernel);
    if ((is_readback(step) || step.as<Copy>() != nullptr) && !effects.accesses.empty())
      observed.insert(effects.accesses[0].memory->root);
    const auto* call = step.as<FailedCall>();
    if ((call == nullptr && !step.failed()) || side.failures.size() == most_failures_kept) continue;
    side.failures.emplace(formatted("{} fails with {}", call != nullptr ? call->function : kind_name(step.command),
                                    status_name(call != nullptr ? call->status : step.outcome->status)),
                          step.number);
  }
  std::ranges::set_difference(constant, writable, std::inserter(read_only, read_only.end()));
  return observed;
}

uint64_t code_digest(Lined& side, const ProgramRef& program) {
  const auto [entry, is_new] = side.programs.try_emplace(program->built_at, Lined::Program{program});
  Lined::Program& known = entry->second;
  if (is_new) {
    const ProgramText text = portable_text(program, *side.file);
    // A sum, since scratch names put included files in any order.
    for (const ProgramText::Piece& piece : text.pieces) known.source += digest_of(piece.text);
    known.options = digest_of(joined(text.options, "\n"));
  }
  return mixed({known.source, known.options});
}

void follow_side(Lined& side) {
  side.launches = side.readbacks = {};
  side.producers = {};
  std::map<std::pair<Id, uint64_t>, uint64_t> repeats;
  for (Flow flow(*side.file, side.rules); flow.next();) {
    const auto* launch = flow.step().as<Launch>();
    const Range producers{side.producers.size(), side.producers.size() + flow.producers().size()};
    side.producers.insert(side.producers.end(), flow.producers().begin(), flow.producers().end());
    Lined::Node node{flow.step().number, flow.lineage(), flow.own_inputs(), 0, no_partner, producers};
    if (launch != nullptr) {
      for (uint32_t axis = 0; axis < std::min(launch->dimensions, 3U) && launch->local[0] != 0; ++axis)
        node.grouping += launch->local[axis] != 1 || axis == 0 ? mixed({axis, launch->local[axis]}) : 0;
      for (const uint64_t size : flow.local_arguments()) node.grouping = mixed({node.grouping, size});
      if (flow.effects().kernel) node.built_at = flow.effects().kernel->program->built_at;
    } else if (flow.step().readback && !flow.effects().accesses.empty()) {
      const uint64_t before = repeats[{flow.effects().accesses[0].memory->root, node.lineage.calls}]++;
      node.result = mixed({digest_of(*flow.step().readback), before});
    }
    (launch != nullptr ? side.launches : side.readbacks).push_back(node);
  }
}

/// Pairs, in order, the nodes that are left and agree in their calls and in `also`.
void pair_by(LinedNodes& first, LinedNodes& second, uint64_t (*also)(const Lined::Node&)) {
  const auto unpaired_by_key = [&](const LinedNodes& nodes) {
    std::vector<std::pair<uint64_t, size_t>> keyed;
    for (size_t index = 0; index < nodes.size(); ++index) {
      if (nodes[index].partner == no_partner)
        keyed.emplace_back(mixed({nodes[index].lineage.calls, also(nodes[index])}), index);
    }
    std::ranges::sort(keyed);
    return keyed;
  };
  const auto left = unpaired_by_key(first);
  const auto right = unpaired_by_key(second);
  for (auto a = left.begin(), b = right.begin(); a != left.end() && b != right.end();) {
    if (a->first != b->first) {
      ++(a->first < b->first ? a : b);
      continue;
    }
    first[a->second].partner = b->second;
    second[(b++)->second].partner = (a++)->second;
  }
}

std::span<const uint64_t> producers_of(const Lined& side, const Lined::Node& node) {
  return std::span(side.producers).subspan(node.producers.begin, node.producers.size());
}

/// Pairs the launches that are left by the paired commands that they lead to.
void pair_producers(Lined& first, Lined& second) {
  const auto pair_up = [&](const Lined::Node& node, const LinedNodes& others) {
    if (node.partner == no_partner) return;
    const auto left = producers_of(first, node);
    const auto right = producers_of(second, others[node.partner]);
    for (size_t at = 0; left.size() == right.size() && at < left.size(); ++at) {
      Lined::Node& a = first.launches[left[at] - 1];
      Lined::Node& b = second.launches[right[at] - 1];
      if (a.partner == no_partner && b.partner == no_partner && a.lineage.calls == b.lineage.calls)
        std::tie(a.partner, b.partner) = std::pair(right[at] - 1, left[at] - 1);
    }
  };
  for (const Lined::Node& node : first.readbacks) pair_up(node, second.readbacks);
  for (size_t index = first.launches.size(); index-- > 0;) pair_up(first.launches[index], second.launches);
}

/// Whether the side reads back something that the other never does, however often.
bool reads_more(const Lined& side, const Lined& other) {
  std::unordered_set<uint64_t> known;
  for (const Lined::Node& node : other.readbacks) known.insert(node.lineage.calls);
  return std::ranges::any_of(side.readbacks, [&](const auto& node) { return !known.contains(node.lineage.calls); });
}

/// From the source, where the driver did not tell. Returns whether there was anything to learn.
bool learn_constness(Lined& expected, Lined& actual) {
  NamedArguments& read_only = expected.rules.read_only;
  const size_t known = read_only.size();
  for (const Lined* side : {&expected, &actual}) {
    KernelTypes types(*side->file);
    NamedArguments constant;
    NamedArguments writable;
    for (const auto& [key, kernel] : side->untold_kernels) {
      uint32_t index = 0;
      for (const DeclaredParameter& parameter : types.declared(*kernel))
        (parameter.is_read_only ? constant : writable).emplace(kernel->name, index++);
    }
    std::ranges::set_difference(constant, writable, std::inserter(read_only, read_only.end()));
  }
  actual.rules.read_only = read_only;
  return read_only.size() > known;
}

bool data_differs(const LinedNodes& nodes, const LinedNodes& others) {
  return std::ranges::any_of(nodes, [&](const Lined::Node& node) {
    return node.partner != no_partner && node.lineage.data != others[node.partner].lineage.data;
  });
}

void follow_and_pair(Lined& expected, Lined& actual) {
  using Node = const Lined::Node&;
  follow_side(expected);
  follow_side(actual);
  const auto data_and_code = +[](Node node) { return mixed({node.lineage.data, node.lineage.code}); };
  const auto data = +[](Node node) { return node.lineage.data; };
  const auto result = +[](Node node) { return node.result; };
  const auto code = +[](Node node) { return node.lineage.code; };
  const auto nothing = +[](Node) { return uint64_t{0}; };
  for (const auto also : {data_and_code, data, result, code, nothing})
    pair_by(expected.readbacks, actual.readbacks, also);
  pair_producers(expected, actual);
  for (const auto also : {data_and_code, data, code, nothing}) pair_by(expected.launches, actual.launches, also);
}

}  // namespace

LineUp::LineUp(const TraceFile& expected_file, const TraceFile& actual_file)
    : expected{&expected_file}, actual{&actual_file} {
  std::set<Id> observed_in_expected = look_ahead(expected, expected.rules.read_only);
  std::set<Id> observed_in_actual = look_ahead(actual, expected.rules.read_only);
  actual.rules.read_only = expected.rules.read_only;
  for (Lined* side : {&expected, &actual})
    side->rules.code_of = [side](const ProgramRef& program) { return code_digest(*side, program); };
  follow_and_pair(expected, actual);
  // Each of these costs time, and is done only where the one before leaves something open.
  if (work_differs() && learn_constness(expected, actual)) follow_and_pair(expected, actual);
  if (work_differs() && expected.launches.size() == actual.launches.size()) {
    // Threads often share an input that their kernels do not declare const, and take turns at it in any order.
    expected.rules.observed_roots = std::move(observed_in_expected);
    actual.rules.observed_roots = std::move(observed_in_actual);
    follow_and_pair(expected, actual);
    shares_inputs = !work_differs();
    if (!shares_inputs) {
      expected.rules.observed_roots = actual.rules.observed_roots = std::nullopt;
      follow_and_pair(expected, actual);
    }
  }
  expected.rules.by_content = actual.rules.by_content =
      data_differs(actual.launches, expected.launches) || data_differs(actual.readbacks, expected.readbacks);
  if (actual.rules.by_content) follow_and_pair(expected, actual);
}

std::vector<size_t> LineUp::readback_partners() const {
  std::vector<size_t> partners;
  for (const Lined::Node& node : actual.readbacks) partners.push_back(node.partner);
  return partners;
}

bool LineUp::work_differs() const {
  const bool more_expected = std::ranges::count(expected.launches, no_partner, &Lined::Node::partner) > 0;
  const bool more_actual = std::ranges::count(actual.launches, no_partner, &Lined::Node::partner) > 0;
  return (more_expected && (more_actual || actual.file->ending() == Ending::complete)) ||
         (more_actual && expected.file->ending() == Ending::complete) ||
         (reads_more(expected, actual) && reads_more(actual, expected));
}

std::vector<bool> ancestors(const Lined& side, size_t readback) {
  std::vector<bool> found(side.launches.size());
  for (const uint64_t launch : producers_of(side, side.readbacks[readback])) found[launch - 1] = true;
  for (size_t index = found.size(); index-- > 0;) {
    if (!found[index]) continue;
    for (const uint64_t launch : producers_of(side, side.launches[index])) found[launch - 1] = true;
  }
  return found;
}

}  // namespace clr
