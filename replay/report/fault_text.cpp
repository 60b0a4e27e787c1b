#include "replay/report/fault_text.hpp"

#include "replay/text/look_up.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// "1" or "3,4": without trailing zeros.
std::string coordinates(const Size3& at) {
  if (at[2] != 0) return formatted("{},{},{}", at[0], at[1], at[2]);
  return at[1] != 0 ? formatted("{},{}", at[0], at[1]) : std::to_string(at[0]);
}

std::string_view verb_of(AccessKind access) {
  using enum AccessKind;
  return look_up(access, {{read, "reads"}, {write, "writes"}, {atomic, "updates"}, {unknown, "uses"}});
}

std::string_view bounds_verb(AccessKind access) { return access == AccessKind::unknown ? "indexes" : verb_of(access); }

bool overruns_as(const Fault& fault, Overrun::Kind kind) { return fault.overrun && fault.overrun->kind == kind; }

std::string overrun_text(const Fault& fault) {
  const auto& [kind, place, extent, size, axis] = *fault.overrun;
  const std::string name = fault.variable.empty() ? "its memory" : fault.variable;
  switch (kind) {
    case Overrun::Kind::beyond_object:
      return formatted("it is {} at offset {}, where the pointer may reach {} of {}", counted(size, "byte"), place,
                       counted(extent, "byte"), name);
    case Overrun::Kind::beyond_array:
      return formatted("the index is {}, for {}{}", place, counted(extent, "element"),
                       fault.variable.empty() ? "" : " in " + name);
    case Overrun::Kind::beyond_image:
      return formatted("the {} coordinate is {}, where there are {} in {}, and no sampler clamps it", "xyz"[axis],
                       place, counted(extent, "pixel"), name);
    case Overrun::Kind::misaligned:
      return formatted("it is at offset {} in {}, and its type needs a multiple of {}", place, name, extent);
    case Overrun::Kind::forbidden: return formatted("{} was made with {}", name, fault.detail);
    case Overrun::Kind::nowhere:
      return fault.variable.empty() ? "the address is in none of the memory that the launch was given"
                                    : name + " is null";
  }
  return "";
}

Wording bounds_wording(const Fault& fault) {
  const std::string_view verb = bounds_verb(fault.incidents[0].access);
  if (overruns_as(fault, Overrun::Kind::forbidden))
    return {formatted("it {} memory whose flags forbid that", verb),
            "Create the buffer with CL_MEM_READ_WRITE, or pass the kernel another one."};
  if (overruns_as(fault, Overrun::Kind::misaligned))
    return {formatted("it {} memory at an address that is not aligned for the type", verb),
            "Use vload or vstore, which need only the alignment of a lane, or align the offset."};
  if (overruns_as(fault, Overrun::Kind::beyond_image))
    return {formatted("it {} outside an image", verb),
            "Check the coordinates against the image's size, or read through a sampler that clamps them."};
  if (overruns_as(fault, Overrun::Kind::nowhere))
    return {formatted("it {} through a pointer that is null, was never set, or has left its memory", verb),
            "Check the pointer and its index. An allocation that only the data points to has to be named with "
            "clSetKernelExecInfo."};
  return {formatted("it {} outside its memory", verb),
          "Check the index against the size of the buffer or array; a global size that was rounded up needs a guard "
          "in the kernel."};
}

Wording race_wording(const Fault& fault) {
  const bool is_local = fault.space == AddressSpace::local;
  const char* space = is_local ? "local" : "global";
  if (fault.incidents.front().item.value_or(WorkItem()).group != fault.incidents.back().item.value_or(WorkItem()).group)
    return {
        formatted("work-items of different work-groups use the same {} memory with nothing to order them", space),
        "A barrier orders only the work-items of one group. Use atomics for every access, or do the earlier step in "
        "a launch of its own."};
  if (std::ranges::any_of(fault.incidents, &Incident::is_copy))
    return {formatted("it uses {} memory that an asynchronous copy is using", space),
            "Put a barrier between the work-items' accesses and the copy, and call wait_group_events before the next."};
  return {formatted("work-items of one work-group use the same {} memory with nothing to order them", space),
          formatted("Put barrier({}) between the two accesses, where every work-item reaches it, or use atomics.",
                    is_local ? "CLK_LOCAL_MEM_FENCE" : "CLK_GLOBAL_MEM_FENCE")};
}

std::string result_name(const std::string& operation) {
  return operation.empty() ? "this value" : "the result of " + operation;
}

std::string_view limit_of(const std::string& function) {
  if (function == "clamp") return "bounds that are the wrong way round";
  return function == "smoothstep" ? "edges that are equal or the wrong way round" : "a factor beyond 24 bits";
}

}  // namespace

std::string place_text(const SourcePlace& place) {
  return place.file ? formatted("{}:{}", *place.file, place.line) : formatted("line {}", place.line);
}

std::string label_of(const Fault& fault, size_t index) {
  const Incident& incident = fault.incidents[index];
  const std::string who = incident.item ? formatted("work-item {} ", coordinates(incident.item->global)) : "";
  switch (fault.kind) {
    case FaultKind::barrier_divergence:
      if (index > 0) return who + "goes another way here";
      return fault.incidents.size() > 1 ? who + "gets here, and not all of its group does"
                                        : "only some work-items get here";
    case FaultKind::out_of_bounds: {
      const bool is_inside =
          overruns_as(fault, Overrun::Kind::forbidden) || overruns_as(fault, Overrun::Kind::misaligned);
      return formatted("{}{} {}", who, bounds_verb(incident.access), is_inside ? "it" : "out of bounds");
    }
    case FaultKind::division_by_zero: return who + "divides by zero";
    case FaultKind::conversion_out_of_range: return formatted("{}converts a value that no {} holds", who, fault.detail);
    case FaultKind::operand_out_of_range: return formatted("{}gives it {}", who, limit_of(fault.detail));
    case FaultKind::inexact_result: return result_name(fault.detail) + " may differ in its last places";
    case FaultKind::flushed_denormal: return "a denormal here may become zero";
    case FaultKind::undefined_result: return result_name(fault.detail) + " is not defined for these operands";
    case FaultKind::race: break;
    default: return incident.item || fault.seen_on.empty() ? who + "uses it" : "it is declared without a value";
  }
  const std::string group = incident.item ? formatted("of group {} ", coordinates(incident.item->group)) : "";
  return formatted("{}{}{} it", incident.is_copy ? "a copy " : who, group, verb_of(incident.access));
}

Wording fault_wording(const Fault& fault) {
  switch (fault.kind) {
    case FaultKind::barrier_divergence:
      return {"the work-items of a group do not all reach the same barrier",
              "Move the barrier out of the condition or loop that differs between work-items, and let no work-item "
              "return before it."};
    case FaultKind::out_of_bounds: return bounds_wording(fault);
    case FaultKind::race: return race_wording(fault);
    case FaultKind::division_by_zero:
      return {"it divides an integer by zero, which gives a result that OpenCL leaves unspecified",
              "Test the divisor before this division, or make sure that it cannot be zero. Dividing the lowest int or "
              "long by -1 is unspecified too."};
    case FaultKind::conversion_out_of_range:
      return {
          formatted("it converts a float that is out of range, or NaN, to {}, which each device does in its own way",
                    fault.detail),
          formatted("Use convert_{}_sat, or clamp the value first.", fault.detail)};
    case FaultKind::operand_out_of_range:
      return {
          formatted("it calls {} with {}, for which OpenCL defines no result", fault.detail, limit_of(fault.detail)),
          fault.detail.ends_with("24") ? "Multiply with * here." : "Put the two limits in order before this call."};
    case FaultKind::undefined_result:
      return {formatted("its output depends on {} where OpenCL leaves that to each device", result_name(fault.detail)),
              "Keep the operands within what the specification defines for this. The bits of a NaN, and which of two "
              "zeros is the larger, are never defined."};
    default:
      return {"it uses a value that nothing initialised",
              "Give the variable, or the local memory, a value on every path before this use. Neither starts as zero."};
  }
}

std::vector<std::string> probe_evidence(const Fault& fault) {
  if (fault.seen_on.empty()) return {};
  std::vector<std::string> lines;
  const bool is_a_value = fault.kind != FaultKind::race && fault.kind != FaultKind::out_of_bounds &&
                          fault.kind != FaultKind::barrier_divergence;
  if (fault.overrun) {
    lines.push_back(overrun_text(fault));
  } else if (!fault.variable.empty()) {
    lines.push_back("the memory is " + fault.variable);
  }
  if (is_a_value) lines.emplace_back("the output changes with the value that this gives");
  const std::string count = fault.kind == FaultKind::barrier_divergence
                                ? counted(fault.count, "work-item misses", "work-items miss") + " the barrier"
                            : fault.count == 1 ? "it happens once"
                                               : "it happens " + counted(fault.count, "time");
  lines.push_back(formatted("{}, as the kernel checks itself on {}", count, fault.seen_on));
  if (!fault.confirmed_on.empty()) lines.push_back("it also shows on " + fault.confirmed_on);
  return lines;
}

}  // namespace clr
