#include "layer/os/injected_windows.hpp"

#include <psapi.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "layer/output_file.hpp"
#include "trace/os/system.hpp"
#include "trace/recording_contract.hpp"
#include "trace/text.hpp"

namespace clr::os {
namespace {

struct Diversion {
  HMODULE self = nullptr;
  std::map<void*, void*> replacements;  ///< For what modules have imported. The loader's lock guards it.
  std::mutex mutex;                     ///< For the next two, and held across no call of the system.
  HMODULE loader = nullptr;
  std::map<std::string, void*, std::less<>> originals;
  decltype(&CreateProcessW) create_wide = nullptr;
  decltype(&CreateProcessA) create_narrow = nullptr;
};

/// Never destroyed, like all of the layer's state.
Diversion& diversion() {
  static auto* const made = new Diversion;
  return *made;
}

template <class Part>
Part* part_of(HMODULE module, size_t offset) {
  return reinterpret_cast<Part*>(reinterpret_cast<uint8_t*>(module) + offset);
}

const IMAGE_OPTIONAL_HEADER& header_of(HMODULE module) {
  return part_of<IMAGE_NT_HEADERS>(module, part_of<IMAGE_DOS_HEADER>(module, 0)->e_lfanew)->OptionalHeader;
}

/// Null if the module has none.
template <class Table>
Table* table_of(HMODULE module, size_t entry) {
  const IMAGE_OPTIONAL_HEADER& header = header_of(module);
  const bool has_it = header.Magic == IMAGE_NT_OPTIONAL_HDR64_MAGIC && header.DataDirectory[entry].VirtualAddress != 0;
  return has_it ? part_of<Table>(module, header.DataDirectory[entry].VirtualAddress) : nullptr;
}

/// A table may share its page with code that another thread is running.
template <class Value>
void overwrite(Value& place, Value value) {
  DWORD before = 0;
  if (VirtualProtect(&place, sizeof place, PAGE_EXECUTE_READWRITE, &before) == 0) return;
  place = value;
  VirtualProtect(&place, sizeof place, before, &before);
}

// By address, which also finds what was imported by its number.
void divert_imports(HMODULE module) {
  const Diversion& state = diversion();
  if (module == state.self || module == state.loader) return;
  const auto divert_table = [&](DWORD offset) {
    for (void** import = part_of<void*>(module, offset); *import != nullptr; ++import) {
      if (const auto found = state.replacements.find(*import); found != state.replacements.end())
        overwrite(*import, found->second);
    }
  };
  for (auto* library = table_of<IMAGE_IMPORT_DESCRIPTOR>(module, IMAGE_DIRECTORY_ENTRY_IMPORT);
       library != nullptr && library->FirstThunk != 0; ++library)
    divert_table(library->FirstThunk);
  for (auto* library = table_of<IMAGE_DELAYLOAD_DESCRIPTOR>(module, IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT);
       library != nullptr && library->Attributes.RvaBased != 0; ++library)
    divert_table(library->ImportAddressTableRVA);
}

/// An export is an offset of 32 bits from its module, so it cannot reach this library directly.
uint8_t* allocate_just_above(HMODULE module, size_t size) {
  constexpr size_t granularity = 64U << 10;
  const size_t end = (header_of(module).SizeOfImage + granularity - 1) / granularity * granularity;
  for (size_t offset = end; offset + size < UINT32_MAX; offset += granularity) {
    if (void* made = VirtualAlloc(part_of<void>(module, offset), size, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE))
      return static_cast<uint8_t*>(made);
  }
  return nullptr;
}

struct Jump {
  std::array<uint8_t, 8> code{0xff, 0x25, 2, 0, 0, 0, 0xcc, 0xcc};  ///< jmp [target]
  void* target = nullptr;
};

/// Changing the loader's own table of exports takes care of GetProcAddress, of delayed imports and of later modules.
void divert_loader(HMODULE loader) {
  Diversion& state = diversion();
  const auto* exports = table_of<IMAGE_EXPORT_DIRECTORY>(loader, IMAGE_DIRECTORY_ENTRY_EXPORT);
  if (exports == nullptr) return;
  std::map<std::string, void*, std::less<>> originals;
  std::map<DWORD*, void*> own;
  for (DWORD index = 0; index < exports->NumberOfNames; ++index) {
    const char* name = part_of<char>(loader, part_of<DWORD>(loader, exports->AddressOfNames)[index]);
    void* replacement = function_in<void>(state.self, name);
    void* original = function_in<void>(loader, name);
    if (replacement == nullptr || original == nullptr) continue;
    const WORD number = part_of<WORD>(loader, exports->AddressOfNameOrdinals)[index];
    own[part_of<DWORD>(loader, exports->AddressOfFunctions) + number] = state.replacements[original] = replacement;
    originals[name] = original;
  }
  {
    const std::lock_guard lock(state.mutex);
    state.loader = loader;
    state.originals.swap(originals);
  }
  const size_t size = own.size() * sizeof(Jump);
  if (own.empty()) return;
  auto* jumps = reinterpret_cast<Jump*>(allocate_just_above(loader, size));
  for (Jump* jump = jumps; const auto& [place, replacement] : own) {
    if (jump != nullptr) *jump++ = {.target = replacement};
  }
  if (DWORD before = 0; jumps == nullptr || VirtualProtect(jumps, size, PAGE_EXECUTE_READ, &before) == 0)
    return layer::tell_user(
        "functions that the application looks up in OpenCL.dll cannot be followed, and are not recorded");
  for (const auto& [place, replacement] : own)
    overwrite(*place, static_cast<DWORD>(reinterpret_cast<uint8_t*>(jumps++) - part_of<uint8_t>(loader, 0)));
}

void divert_all_modules() {
  std::vector<HMODULE> modules(4096);
  DWORD bytes = 0;
  K32EnumProcessModules(GetCurrentProcess(), modules.data(), static_cast<DWORD>(modules.size() * sizeof(HMODULE)),
                        &bytes);
  modules.resize(std::min(modules.size(), bytes / sizeof(HMODULE)));
  for (HMODULE module : modules) divert_imports(module);
}

/// A stand-in that the user has put beside the program records by itself. A second loader is one that the first uses.
bool wants_diverting(HMODULE module) {
  return diversion().loader == nullptr && GetModuleHandleW(loader_name) == module && !is_recorder(module);
}

/// The start of what the system tells of a module, before that module's initialisers run.
struct ModuleNotice {
  ULONG flags;
  const void* path;
  const void* name;
  HMODULE module;
};

void CALLBACK module_changed(ULONG reason, const ModuleNotice* notice, void*) {
  constexpr ULONG loaded = 1;
  Diversion& state = diversion();
  if (reason == loaded && wants_diverting(notice->module)) {
    divert_loader(notice->module);
    divert_all_modules();
  } else if (reason == loaded) {
    divert_imports(notice->module);
  } else if (notice->module == state.loader) {
    const std::lock_guard lock(state.mutex);
    for (const auto& [name, original] : state.originals) state.replacements.erase(original);
    state.loader = nullptr;
  }
}

template <auto real, class Letter, class Startup>
BOOL WINAPI create_process(const Letter* program, Letter* line, SECURITY_ATTRIBUTES* for_process,
                           SECURITY_ATTRIBUTES* for_thread, BOOL inherits, DWORD flags, void* environment,
                           const Letter* folder, Startup* startup, PROCESS_INFORMATION* made) {
  const auto create = diversion().*real;
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): no call is led here before it is set.
  if (create(program, line, for_process, for_thread, inherits, flags | CREATE_SUSPENDED, environment, folder, startup,
             made) == 0)
    return FALSE;
  if (const std::string problem = load_at_start(*made, module_path(diversion().self)); !problem.empty())
    layer::tell_user(formatted("the child process {} is not recorded: {}", made->dwProcessId, problem));
  if ((flags & CREATE_SUSPENDED) == 0) ResumeThread(made->hThread);
  return TRUE;
}

}  // namespace

void divert_if_injected(HMODULE self) {
  // Of two copies, only the one that is named there does it.
  if (CompareStringOrdinal(wide(variable(contract::injected_variable).value_or("")).c_str(), -1,
                           module_path(self).c_str(), -1, TRUE) != CSTR_EQUAL)
    return;
  Diversion& state = diversion();
  state.self = self;
  // kernel32 imports these too, so a call that goes through it is also seen.
  HMODULE base = GetModuleHandleW(L"kernelbase.dll");
  state.create_wide = function_in<decltype(CreateProcessW)>(base, "CreateProcessW");
  state.create_narrow = function_in<decltype(CreateProcessA)>(base, "CreateProcessA");
  state.replacements = {{reinterpret_cast<void*>(state.create_wide),
                         reinterpret_cast<void*>(create_process<&Diversion::create_wide, wchar_t, STARTUPINFOW>)},
                        {reinterpret_cast<void*>(state.create_narrow),
                         reinterpret_cast<void*>(create_process<&Diversion::create_narrow, char, STARTUPINFOA>)}};
  if (HMODULE loader = GetModuleHandleW(loader_name); loader != nullptr && wants_diverting(loader))
    divert_loader(loader);
  divert_all_modules();
  using Register = LONG(ULONG, decltype(&module_changed), void*, void**);
  void* cookie = nullptr;
  function_in<Register>(GetModuleHandleW(L"ntdll.dll"), "LdrRegisterDllNotification")(0, module_changed, nullptr,
                                                                                      &cookie);
}

void* undiverted_function(HMODULE loader, const char* name) {
  Diversion& state = diversion();
  if (const std::lock_guard lock(state.mutex); loader == state.loader && state.originals.contains(name))
    return state.originals.at(name);
  return function_in<void>(loader, name);
}

bool is_recorder(HMODULE module) {
  return module != nullptr && function_in<void>(module, "clRecordVersion") != nullptr;
}

}  // namespace clr::os
