#include "replay/source/libclang.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "replay/run/scratch.hpp"
#include "replay/source/staging.hpp"
#include "trace/descriptions.hpp"
#include "trace/file.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr int oldest_version = 14;
constexpr int newest_version = 30;

/// Debian's libclang does not find its own headers, which declare OpenCL's vector types.
std::string find_resource_folder(const void* function, int version) {
  Dl_info info{};
  dladdr(function, &info);
  const std::filesystem::path library_folder = std::filesystem::path(info.dli_fname).parent_path();
  std::error_code error;
  for (const auto& folder :
       {std::filesystem::path(formatted("/usr/lib/llvm-{}/lib", version)), library_folder, library_folder / "../lib"}) {
    for (const auto& entry : std::filesystem::directory_iterator(folder / "clang", error)) {
      if (std::filesystem::exists(entry.path() / "include/opencl-c-base.h", error)) return entry.path();
    }
  }
  return {};
}

std::optional<Libclang> load(const std::string& name, int version) {
  void* library = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) return std::nullopt;
  Libclang functions;
  bool complete = true;
#define CLR_LOAD(name)                                                                         \
  functions.name = reinterpret_cast<decltype(functions.name)>(dlsym(library, "clang_" #name)); \
  complete &= functions.name != nullptr;
  CLR_LIBCLANG_FUNCTIONS(CLR_LOAD)
#undef CLR_LOAD
  if (complete)
    functions.resource_folder = find_resource_folder(reinterpret_cast<const void*>(functions.createIndex), version);
  if (!functions.resource_folder.empty()) return functions;
  dlclose(library);
  return std::nullopt;
}

std::optional<Libclang> find_libclang() {
  if (const char* chosen = std::getenv("CLREPLAY_LIBCLANG")) return load(chosen, 0);
  for (int version = oldest_version; version <= newest_version; ++version) {
    for (const std::string& name : {formatted("libclang-{}.so.1", version), formatted("libclang.so.{}", version)}) {
      if (auto functions = load(name, version)) return functions;
    }
  }
  return load("libclang.so", 0);
}

std::vector<std::string> arguments_for(const StagedBuild& staged, const Device* device) {
  std::vector<std::string> arguments{"-x",
                                     "cl",
                                     "-target",
                                     "spir64",
                                     "-cl-std=CL1.2",
                                     "-D__OPENCL_VERSION__=120",
                                     "-w",
                                     "-ferror-limit=0",
                                     "-isystem",
                                     libclang()->resource_folder + "/include",
                                     "-I",
                                     staged.directory};
  if (device != nullptr) {
    std::string extensions = "-cl-ext=-all";
    for (const std::string& name : split(device->extensions, ' ')) extensions += ",+" + name;
    if (has_extension(*device, "cl_khr_fp64")) extensions += ",+__opencl_c_fp64";
    arguments.insert(arguments.end(), {"-Xclang", extensions});
  }
  for (const BuildOption& option : staged.options) {
    if (option.flag.starts_with("-cl-std=") || option.flag == "-cl-fast-relaxed-math") arguments.push_back(option.flag);
    if (option.flag == "-D" || option.flag == "-U")
      arguments.insert(arguments.end(), {option.flag, unquoted(option.value)});
    // libclang's own -working-directory would change this process's.
    if (option.flag == "-I" || option.flag == "-include") {
      arguments.insert(arguments.end(),
                       {option.flag, std::filesystem::path(staged.directory) / unquoted(option.value)});
    }
  }
  return arguments;
}

}  // namespace

std::string Libclang::text(CXString string) const {
  const char* letters = getCString(string);
  std::string result = letters != nullptr ? letters : "";
  disposeString(string);
  return result;
}

const Libclang* libclang() {
  static const std::optional<Libclang> functions = find_libclang();
  return functions ? &*functions : nullptr;
}

ParsedSource::ParsedSource(const ProgramInfo& program, const ChunkSource& chunks, const Device* device) {
  const Libclang* clang = libclang();
  if (clang == nullptr) return;
  const ScratchFolder scratch;
  const StagedBuild staged = stage_build(*program.build, chunks, scratch.path());
  for (const auto& [name, content] : program.headers)
    stage_file(staged.directory, name, staged.redirect(read_text(content, chunks)));
  const std::string path =
      stage_file(staged.directory, ".program.cl", staged.program_text(read_text(program.creation.content, chunks)));
  const std::vector<std::string> arguments = arguments_for(staged, device);
  std::vector<const char*> pointers;
  pointers.reserve(arguments.size());
  for (const std::string& argument : arguments) pointers.push_back(argument.c_str());
  index_ = clang->createIndex(0, 0);
  clang->parseTranslationUnit2(index_, path.c_str(), pointers.data(), static_cast<int>(pointers.size()), nullptr, 0,
                               CXTranslationUnit_KeepGoing, &unit_);
}

ParsedSource::~ParsedSource() {
  if (unit_ != nullptr) libclang()->disposeTranslationUnit(unit_);
  if (index_ != nullptr) libclang()->disposeIndex(index_);
}

std::optional<CXCursor> ParsedSource::function(const std::string& name) const {
  struct Search {
    const std::string& name;
    std::optional<CXCursor> found;
  } search{name, {}};
  if (unit_ == nullptr) return std::nullopt;
  const auto visit = [](CXCursor cursor, CXCursor, CXClientData data) {
    auto& wanted = *static_cast<Search*>(data);
    const Libclang& clang = *libclang();
    if (cursor.kind != CXCursor_FunctionDecl || clang.isCursorDefinition(cursor) == 0 ||
        clang.text(clang.getCursorSpelling(cursor)) != wanted.name) {
      return CXChildVisit_Continue;
    }
    wanted.found = cursor;
    return CXChildVisit_Break;
  };
  libclang()->visitChildren(libclang()->getTranslationUnitCursor(unit_), visit, &search);
  return search.found;
}

std::vector<std::string> ParsedSource::errors() const {
  std::vector<std::string> messages;
  const Libclang* clang = libclang();
  for (unsigned index = 0; unit_ != nullptr && index < clang->getNumDiagnostics(unit_); ++index) {
    CXDiagnostic diagnostic = clang->getDiagnostic(unit_, index);
    if (clang->getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error)
      messages.push_back(clang->text(clang->getDiagnosticSpelling(diagnostic)));
    clang->disposeDiagnostic(diagnostic);
  }
  return messages;
}

}  // namespace clr
