#include "replay/compare/discrepancy_details.hpp"

#include "replay/compare/line_up.hpp"
#include "replay/compare/program_text.hpp"
#include "replay/source/signatures.hpp"
#include "replay/state/describe.hpp"
#include "replay/text/look_up.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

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

}  // namespace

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

}  // namespace clr
