#include "replay/instrument/built_ins.hpp"

#include <map>

#include "replay/instrument/protocol.hpp"

namespace clr {
namespace {

using Table = std::map<std::string, BuiltIn, std::less<>>;

constexpr std::array<uint32_t, 6> lane_counts{1, 2, 3, 4, 8, 16};
constexpr std::array<std::pair<const char*, const char*>, 5> roundings{
    {{"", "trunc"}, {"_rtz", "trunc"}, {"_rte", "rint"}, {"_rtp", "ceil"}, {"_rtn", "floor"}}};

void add(Table& table, const BuiltIn& entry, std::initializer_list<const char*> names) {
  for (const char* name : names) table[name] = entry;
}

void add_vector_functions(Table& table, uint32_t lanes) {
  const std::string count = lanes > 1 ? std::to_string(lanes) : "";
  for (const std::string form : {"", "_half", "a_half"}) {
    const bool is_aligned = form == "a_half";
    table["vload" + form + count] = {.role = Role::vector_load, .lanes = lanes, .is_aligned = is_aligned};
    for (const auto& [suffix, function] : roundings)
      table["vstore" + form + count + suffix] = {.role = Role::vector_store, .lanes = lanes, .is_aligned = is_aligned};
  }
  for (const std::string type : {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"}) {
    for (const auto& [suffix, function] : roundings)
      table["convert_" + type + count + suffix] = {.role = Role::conversion, .rounding = function};
  }
}

void add_atomics(Table& table) {
  constexpr uint32_t update = clr_atomic_read | clr_atomic_write;
  for (const std::string operation : {"add", "sub", "xchg", "inc", "dec", "cmpxchg", "min", "max", "and", "or", "xor"})
    table["atomic_" + operation] = table["atom_" + operation] = {Role::atomic, update};
  // Those of OpenCL C 2.0 order memory unless their arguments say otherwise.
  const auto add_ordering = [&](uint32_t kinds, std::initializer_list<std::string> operations) {
    const uint32_t how = kinds | ((kinds & clr_atomic_read) != 0 ? clr_acquires : 0) |
                         ((kinds & clr_atomic_write) != 0 ? clr_releases : 0);
    for (const std::string& operation : operations) {
      table["atomic_" + operation] = table["atomic_" + operation + "_explicit"] = {
          .role = Role::atomic, .how = how, .takes_expected = operation.starts_with("compare")};
    }
  };
  add_ordering(update, {"exchange", "compare_exchange_strong", "compare_exchange_weak", "flag_test_and_set",
                        "fetch_add", "fetch_sub", "fetch_or", "fetch_xor", "fetch_and", "fetch_min", "fetch_max"});
  add_ordering(clr_atomic_read, {"load"});
  add_ordering(clr_atomic_write, {"store", "flag_clear"});
  table["atomic_init"] = {Role::atomic, clr_write};
  table["mem_fence"] = {Role::fence, clr_acquires | clr_releases | clr_within_group};
  table["read_mem_fence"] = {Role::fence, clr_acquires | clr_within_group};
  table["write_mem_fence"] = {Role::fence, clr_releases | clr_within_group};
  table["atomic_work_item_fence"] = {Role::fence, clr_acquires | clr_releases};
}

Table make_table() {
  using enum Role;
  Table table;
  add(table, {global_query}, {"get_global_id", "get_global_linear_id"});
  add(table, {local_query},
      {"get_local_id", "get_local_linear_id", "get_sub_group_id", "get_sub_group_local_id", "get_sub_group_size"});
  add(table, {group_query},
      {"get_group_id", "get_num_groups", "get_local_size", "get_enqueued_local_size", "get_num_sub_groups",
       "get_enqueued_num_sub_groups"});
  add(table, {barrier}, {"barrier", "work_group_barrier"});
  add(table, {sub_group_barrier}, {"sub_group_barrier"});
  add(table, {stores_through_last}, {"fract", "frexp", "lgamma_r", "modf", "remquo", "sincos"});
  add(table, {copy}, {"async_work_group_copy", "async_work_group_strided_copy"});
  add(table, {wait}, {"wait_group_events"});
  add(table, {image_read}, {"read_imagef", "read_imagei", "read_imageui", "read_imageh"});
  add(table, {image_write}, {"write_imagef", "write_imagei", "write_imageui", "write_imageh"});
  add(table, {passes_pointer}, {"to_global", "to_local", "to_private"});
  add(table, {leaves_memory_alone}, {"printf", "prefetch", "get_fence", "__builtin_prefetch"});
  add(table, {mul24}, {"mul24", "mad24"});
  add(table, {clamp}, {"clamp"});
  add(table, {smoothstep}, {"smoothstep"});
  for (const uint32_t lanes : lane_counts) add_vector_functions(table, lanes);
  add_atomics(table);
  return table;
}

}  // namespace

BuiltIn built_in(std::string_view name) {
  static const Table table = make_table();
  if (const auto found = table.find(name); found != table.end()) return found->second;
  // Extensions keep adding to these families.
  if (name.starts_with("work_group_")) return {Role::collective};
  const bool is_of_sub_group =
      name.starts_with("sub_group_") || name.starts_with("intel_sub_group_") || name.starts_with("get_sub_group_");
  return {is_of_sub_group ? Role::local_query : Role::plain};
}

}  // namespace clr
