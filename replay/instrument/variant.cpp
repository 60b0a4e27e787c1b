#include "replay/instrument/variant.hpp"

#include <bit>

#include "replay/instrument/rewriter.hpp"

namespace clr {
namespace {

/// That of the widest vector.
constexpr uint64_t strictest_alignment = 128;

uint64_t largest_access(const Instrumented& kernel, AddressSpace space) {
  const auto found = kernel.largest_access.find(space);
  return found != kernel.largest_access.end() ? found->second : 1;
}

}  // namespace

uint64_t spare_size(const Instrumented& kernel, AddressSpace space) {
  uint64_t size = largest_access(kernel, space);
  if (space == AddressSpace::global || space == AddressSpace::private_memory)
    size = std::max(size, largest_access(kernel, AddressSpace::unknown));
  if (space == AddressSpace::local || space == AddressSpace::private_memory) return size;
  return (size + strictest_alignment - 1) / strictest_alignment * strictest_alignment;
}

uint64_t allocations_word(const Instrumented& kernel) {
  return (clr_input_marks + kernel.sites.size() + kernel.objects.size() + 1) / 2 * 2;
}

std::string prologue(const Instrumented& kernel, const Variant& variant) {
  std::string text;
  const auto define = [&](const std::string& name, auto value) {
    text += formatted("#define CLR_{} {}\n", name, +value);
  };
  const Traits& traits = kernel.traits;
  define("RACES", variant.races);
  define("VOTES", variant.votes);
  define("FILLS", variant.fills);
  define("ARITHMETIC", variant.arithmetic);
  define("DETAILED", variant.detailed);
  define("FINDS_FILL", variant.finds_fill);
  define("SHADOW_IS_LOCAL", variant.shadow_is_local);
  define("SLICED", variant.sliced);
  define("MEASURES_GROUPS", variant.measures_groups);
  define("UNOPTIMISED", variant.unoptimised);
  define("SIGNALS", traits.signals && variant.detailed && variant.races);
  define("GROUPS_SYNCHRONISE", traits.global_barriers);
  define("GATHERS", traits.gathers);
  define("ENDS_TOGETHER", traits.gathers && variant.votes == traits.votes);
  define("SUB_GROUPS", traits.sub_group_barriers);
  define("COPIES", traits.copies);
  define("IMAGES", traits.images);
  define("GENERIC", kernel.largest_access.contains(AddressSpace::unknown));
  define("LOOKUPS", traits.lookups);
  define("HAS_LOCAL_MEMORY", std::ranges::count(kernel.objects, AddressSpace::local, &Object::space) > 0);
  define("SITES", kernel.sites.size());
  define("OBJECTS", kernel.objects.size());
  define("INPUT_ALLOCATIONS", allocations_word(kernel));
  define("ALLOCATION_SHIFT", variant.shifts.back());
  using enum AddressSpace;
  for (const AddressSpace space : {global, constant, local, private_memory}) {
    define(formatted("SPARE_{}", space_name(space)), spare_size(kernel, space));
    define(formatted("SPARE_ALIGNMENT_{}", space_name(space)),
           std::min(std::bit_ceil(spare_size(kernel, space)), strictest_alignment));
  }
  const Size3& group = variant.required_group;
  text += group == Size3{} ? "#define CLR_GROUP_SIZE\n"
                           : formatted("#define CLR_GROUP_SIZE __attribute__((reqd_work_group_size({}, {}, {})))\n",
                                       group[0], group[1], group[2]);
  text += formatted("#define CLR_IS_IN_FOCUS(site) ({:d}", variant.focus.empty());
  for (const uint32_t site : variant.focus) text += formatted(" | (site == {})", site);
  text += ")\n";
  int listed = 0;
  for (size_t index = 0; index < kernel.objects.size(); ++index) {
    const int slot = kernel.objects[index].is_listed ? listed++ : -1;
    if (kernel.objects[index].argument) {
      define(formatted("SHIFT_{}", index), variant.shifts[index]);
      define(formatted("SLOT_{}", index), slot);
    } else {
      text += formatted("#define CLR_OBJECT_{0} {0}, {1}, {2}, {3}\n", index, variant.shifts[index], slot,
                        variant.local_cells[index]);
    }
  }
  define("KNOWN_SPANS", listed);
  using namespace assets;
  for (const std::string_view part : {protocol_h, context_cl, reports_cl, signals_cl, races_cl, spans_cl, accesses_cl,
                                      barriers_cl, unspecified_cl, kernel_cl})
    text += part;
  if (traits.takes_latitude) text += latitude_cl;
  return text;
}

}  // namespace clr
