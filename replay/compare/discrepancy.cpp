#include "replay/compare/discrepancy.hpp"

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
constexpr size_t widest_detail = 160;

/// What differs between two commands is found by reading both traces up to them.
struct FlowAt : Flow {
  FlowAt(const Lined& side, CommandNumber command) : Flow(*side.file, side.rules), chunks(*side.file) {
    while (next() && step().number != command) continue;
  }
  Discrepancy::Place place(std::string detail) const { return {step().number, describe(step(), effects()), detail}; }

  const ChunkSource& chunks;
};

Discrepancy::Place build_place(const ProgramRef& program, std::string detail) {
  const std::vector<ProgramRef> units = source_units(program);
  const ProgramInfo& built = units.size() == 1 && !program->link ? *units[0] : *program;
  const std::string call = formatted("the {} of program {}", built.link ? "link" : "build", built.creation.id);
  return {built.built_at, formatted("command {} ({})", built.built_at, call), std::move(detail)};
}

/// The line around a byte, or as much of it as can be read at a glance.
std::string line_around(std::string_view text, size_t at) {
  if (at >= text.size() && (text.empty() || text.ends_with('\n'))) return "(the text has ended)";
  const size_t line = at == 0 ? 0 : text.rfind('\n', at - 1) + 1;
  const size_t begin = std::max(line, at - std::min(at, widest_detail / 2));
  const size_t end = std::min(text.find('\n', at), text.size());
  const std::string_view shown = trimmed(text.substr(begin, std::min(end - begin, widest_detail)));
  if (shown.empty()) return "(white space only)";
  return formatted("{}{}{}", begin > line ? "..." : "", shown, end - begin > widest_detail ? "..." : "");
}

std::string value_text(const ValueType* type, ByteSpan bytes) {
  std::vector<std::string> components;
  if (type != nullptr && type->size == bytes.size() && type->components.size() <= 16) {
    for (const Component& component : type->components)
      components.push_back(component.scalar.text(&bytes[component.offset]));
    return components.size() == 1 ? components[0] : "(" + joined(components, ", ") + ")";
  }
  for (const uint8_t byte : bytes.first(std::min(bytes.size(), widest_detail / 3)))
    components.push_back(formatted("{:02x}", byte));
  return bytes.empty() ? "no value" : "bytes " + joined(components, " ");
}

std::string argument_in_kernel(Signatures& signatures, const KernelInfo& kernel, uint32_t index) {
  const std::string& name = signatures.parameter(kernel, index).name;
  return formatted("argument {}{} of kernel {}", index, name.empty() ? "" : " (" + name + ")", kernel.name);
}

std::optional<Discrepancy> argument_discrepancy(const FlowAt& expected, const FlowAt& actual) {
  std::map<uint32_t, Bytes> first = expected.plain_arguments();
  std::map<uint32_t, Bytes> second = actual.plain_arguments();
  for (const auto& entry : first) second[entry.first];
  for (const auto& [index, value] : second) {
    if (first[index] == value) continue;
    const KernelInfo& kernel = *actual.effects().kernel;
    Signatures signatures(actual.chunks);
    const std::optional<ValueType>& type = signatures.parameter(kernel, index).value;
    const ValueType* known = type ? &*type : nullptr;
    return Discrepancy{Aspect::inputs, argument_in_kernel(signatures, kernel, index) + " has another value",
                       expected.place(value_text(known, first[index])), actual.place(value_text(known, value))};
  }
  return std::nullopt;
}

/// The first place in the range where the host gave the two different bytes.
std::optional<uint64_t> first_other_byte(const Strand& first, const ChunkSource& first_chunks, const Strand& second,
                                         const ChunkSource& second_chunks, Range range) {
  const auto is_input = [](const Strand& strand) { return strand.host && !strand.host->is_echo; };
  if (!is_input(first) && !is_input(second)) return std::nullopt;
  if (!first.host || !second.host) return range.begin;
  if (first.lineage.data == second.lineage.data && first.host_base == second.host_base) return std::nullopt;
  for (uint64_t at = range.begin; at < range.end; at += host_window) {
    const Range window{at, std::min(at + host_window, range.end)};
    const Bytes left = host_bytes(first, window, first_chunks);
    const Bytes right = host_bytes(second, window, second_chunks);
    const auto other = std::mismatch(left.begin(), left.end(), right.begin()).first;
    if (other != left.end()) return at + static_cast<uint64_t>(other - left.begin());
  }
  return std::nullopt;
}

std::optional<Discrepancy> memory_discrepancy(const FlowAt& expected, const Access& first, const FlowAt& actual,
                                              const Access& second) {
  const std::vector<StrandPiece> left = expected.pieces(first);
  const std::vector<StrandPiece> right = actual.pieces(second);
  for (auto a = left.begin(), b = right.begin(); a != left.end() && b != right.end();
       ++(a->packed.end < b->packed.end ? a : b)) {
    const Range both{std::max(a->packed.begin, b->packed.begin), std::min(a->packed.end, b->packed.end)};
    if (both.begin >= both.end) continue;
    const auto byte = first_other_byte(a->strand, expected.chunks, b->strand, actual.chunks, both);
    if (!byte) continue;
    const KernelRef& kernel = actual.effects().kernel;
    Signatures types(actual.chunks);
    const ValueType* pointee = kernel && second.argument ? types.pointee(kernel, *second.argument) : nullptr;
    ValueType type = pointee != nullptr ? *pointee : ValueType::bytes();
    if (const auto& image = second.memory->image) type = pixel_type(image->format, image->pixel_size);
    Range element{*byte - *byte % type.size, *byte - *byte % type.size + type.size};
    if (!both.covers(element) || type.components.size() > 16)
      std::tie(type, element) = std::pair(ValueType::bytes(), Range{*byte, *byte + 1});
    const auto held = [&](const FlowAt& flow, const Strand& strand) {
      if (!strand.host) return flow.place("the host did not write it");
      return flow.place(formatted("{}, from command {}", value_text(&type, host_bytes(strand, element, flow.chunks)),
                                  strand.host->command));
    };
    std::string taker = kernel ? "kernel " + kernel->name : "a read-back";
    if (kernel && second.argument) taker = argument_in_kernel(types, *kernel, *second.argument);
    const auto summary =
        formatted("{} gets other data from the host, first at [{}] as {}", taker, *byte / type.size, type.name);
    return Discrepancy{Aspect::inputs, summary, held(expected, a->strand), held(actual, b->strand)};
  }
  return std::nullopt;
}

/// A launch or read-back, with its sizes.
Discrepancy::Place call_at(const Lined& side, CommandNumber command) {
  const FlowAt flow(side, command);
  std::vector<std::string> parts;
  const auto* launch = flow.step().as<Launch>();
  if (launch != nullptr) {
    parts.push_back("global size " + extent_text(launch->global, launch->dimensions));
    if (launch->offset != Size3{}) parts.push_back("offset " + extent_text(launch->offset, launch->dimensions));
    parts.push_back(launch->local == Size3{} ? "the driver's group size"
                                             : "groups of " + extent_text(launch->local, launch->dimensions));
    for (const uint64_t size : flow.local_arguments()) parts.push_back(formatted("{} local bytes", size));
  }
  for (const Access& access : flow.effects().accesses) {
    if (launch != nullptr && !access.argument) continue;
    const std::string where = launch != nullptr
                                  ? "in " + describe_argument(*flow.effects().kernel, *access.argument)
                                  : formatted("from byte {}", access.where.offset - access.memory->offset);
    parts.push_back(formatted("{} bytes {}", access.where.rows.packed_size(), where));
  }
  if (!flow.producers().empty())
    parts.push_back(formatted("after launch {}", *std::ranges::max_element(flow.producers())));
  return flow.place(joined(parts, ", "));
}

Discrepancy source_discrepancy(const LineUp& lined, const ProgramRef& expected, const ProgramRef& actual) {
  const ProgramText first = portable_text(expected, *lined.expected.file);
  const ProgramText second = portable_text(actual, *lined.actual.file);
  const auto first_unlike = [](const ProgramText& text, const ProgramText& other) {
    for (const ProgramText::Piece& piece : text.pieces) {
      if (std::ranges::find(other.pieces, piece.text, &ProgramText::Piece::text) == other.pieces.end()) return piece;
    }
    return ProgramText::Piece();
  };
  const ProgramText::Piece left = first_unlike(first, second);
  const ProgramText::Piece right = first_unlike(second, first);
  const auto other = std::mismatch(left.text.begin(), left.text.end(), right.text.begin(), right.text.end()).first;
  const std::string& name = right.text.empty() ? left.name : right.name;
  const bool has_source = !source_units(expected).empty() && !source_units(actual).empty();
  const size_t at = has_source ? other - left.text.begin() : 0;
  return {Aspect::source,
          has_source ? formatted("line {} of {} differs", std::count(left.text.begin(), other, '\n') + 1,
                                 name.empty() ? "the program's source" : name)
                     : "a program differs, and is not there as source on both sides",
          build_place(expected, line_around(left.text, at)), build_place(actual, line_around(right.text, at))};
}

Discrepancy options_discrepancy(const LineUp& lined, const ProgramRef& expected, const ProgramRef& actual) {
  const std::vector<std::string> first = portable_text(expected, *lined.expected.file).options;
  const std::vector<std::string> second = portable_text(actual, *lined.actual.file).options;
  const auto only_in = [](std::vector<std::string> options, const std::vector<std::string>& others) {
    std::erase_if(options, [&](const std::string& each) { return std::ranges::count(others, each) > 0; });
    return joined(options, " ");
  };
  std::string left = only_in(first, second);
  std::string right = only_in(second, first);
  const bool only_order = left.empty() && right.empty();
  if (only_order) std::tie(left, right) = std::pair(joined(first, " "), joined(second, " "));
  return {Aspect::options,
          only_order ? "a program's build options come in another order" : "a program is built with other options",
          build_place(expected, left.empty() ? "without " + right : "with " + left),
          build_place(actual, right.empty() ? "without " + left : "with " + right)};
}

/// Nothing if the bytes prove to be the same, and were only uploaded in another way.
std::optional<Discrepancy> inputs_discrepancy(const LineUp& lined, CommandNumber expected, CommandNumber actual) {
  const FlowAt first(lined.expected, expected);
  const FlowAt second(lined.actual, actual);
  if (auto discrepancy = argument_discrepancy(first, second)) return discrepancy;
  const auto order = [](const Access& each) { return std::tie(each.argument, each.memory->size, each.memory->id); };
  std::vector<Access> left = first.effects().accesses;
  std::vector<Access> right = second.effects().accesses;
  for (auto* accesses : {&left, &right}) std::ranges::sort(*accesses, std::less(), order);
  for (size_t index = 0; index < std::min(left.size(), right.size()); ++index) {
    if (auto discrepancy = memory_discrepancy(first, left[index], second, right[index])) return discrepancy;
  }
  return std::nullopt;
}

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
    auto operator<=>(const Rank&) const = default;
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
