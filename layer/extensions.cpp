#include "layer/calls.hpp"
#include "trace/text.hpp"

namespace clr::layer {
namespace {

struct Tables {
  cl_icd_dispatch core{};
  Extensions extensions;
};

const Tables& tables();

/// Null also if the loader lacks the function, as the Khronos loader does those of extensions.
void* core_wrapper(std::string_view wanted) {
  static constexpr std::array slots{
#define CLR_ENTRY(name, ...) std::string_view(#name),
#define CLR_WINDOWS_ENTRY(name) std::string_view(),
#include "trace/entry_points.def"
#undef CLR_ENTRY
#undef CLR_WINDOWS_ENTRY
  };
  const auto* found = std::find(slots.begin(), slots.end(), wanted);
  if (found == slots.end()) return nullptr;
  const auto slot_in = [&](const cl_icd_dispatch& table) {
    return reinterpret_cast<void* const*>(&table)[found - slots.begin()];
  };
  return slot_in(next) != nullptr ? slot_in(tables().core) : nullptr;
}

/// Any other "clGet" may hand out an address, through which the application can then change what kernels see.
bool is_query(std::string_view name) {
  constexpr std::array answers{"Info", "IDs", "Supported", "Suggested", "Count", "Timer"};
  return name.starts_with("clGet") && std::ranges::any_of(answers, [&](auto word) { return contains(name, word); });
}

bool changes_nothing(std::string_view name) {
  return is_query(name) || name.starts_with("clIcd") || name.starts_with("clUnload") ||
         name.starts_with("clRetainDevice") || name.starts_with("clReleaseDevice");
}

void* wrap_fetched_function(const char* name, void* real, cl_platform_id platform) {
  if (real == nullptr || name == nullptr) return real;
  if (void* wrapper = core_wrapper(name)) return wrapper;
  if (const auto known = tables().extensions.find(name); known != tables().extensions.end()) {
    if (void* wrapper = known->second(real, platform)) return wrapper;
  }
  if (changes_nothing(name)) return real;
  if (void* stub = flagging_stub(name, real)) return stub;
  note(NoteKind::gap, formatted("the application fetched {}, whose calls cannot be seen", name));
  return real;
}

void* get_address(const char* name) {
  return wrap_fetched_function(name, next.clGetExtensionFunctionAddress(name), nullptr);
}

void* get_platform_address(cl_platform_id platform, const char* name) {
  return wrap_fetched_function(name, next.clGetExtensionFunctionAddressForPlatform(platform, name), platform);
}

const Tables& tables() {
  static const Tables* const made = [] {
    auto* all = new Tables;
    wrap_flagged_calls(all->core);
    wrap_context_calls(all->core, all->extensions);
    wrap_memory_calls(all->core, all->extensions);
    wrap_transfer_calls(all->core, all->extensions);
    wrap_map_calls(all->core);
    wrap_shared_memory_calls(all->core, all->extensions);
    wrap_program_calls(all->core, all->extensions);
    wrap_build_calls(all->core);
    wrap_kernel_calls(all->core, all->extensions);
    wrap_launch_calls(all->core);
    wrap_event_calls(all->core);
    wrap_callback_calls(all->core);
    wrap_command_buffer_calls(all->extensions);
    CLR_WRAP(all->core, clGetExtensionFunctionAddress, get_address);
    CLR_WRAP(all->core, clGetExtensionFunctionAddressForPlatform, get_platform_address);
    return all;
  }();
  return *made;
}

}  // namespace

const cl_icd_dispatch& wrappers() { return tables().core; }

}  // namespace clr::layer
