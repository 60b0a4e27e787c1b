#include "replay/source/libclang.hpp"

#include <atomic>
#include <filesystem>
#include <mutex>
#include <unordered_map>

#include "replay/os/installed.hpp"
#include "replay/sandbox/source_reader.hpp"
#include "replay/source/staged_program.hpp"
#include "trace/build_options.hpp"
#include "trace/descriptions.hpp"
#include "trace/opencl.hpp"
#include "trace/os/file.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// Debian's libclang does not find its own headers, which declare OpenCL's vector types.
std::string find_resource_folder(const std::filesystem::path& library, int version) {
  const std::filesystem::path library_folder = library.parent_path();
  std::error_code error;
  for (const auto& folder :
       {std::filesystem::path(formatted("/usr/lib/llvm-{}/lib", version)), library_folder, library_folder / "../lib"}) {
    for (const auto& entry : std::filesystem::directory_iterator(folder / "clang", error)) {
      if (std::filesystem::exists(entry.path() / "include/opencl-c-base.h", error))
        return entry.path().generic_string();
    }
  }
  return {};
}

std::optional<Libclang> load(const std::string& name, int version) {
  void* library = os::open_library(name);
  if (library == nullptr) return std::nullopt;
  Libclang functions;
  bool complete = true;
#define CLR_LOAD(name)                                                                                   \
  functions.name = reinterpret_cast<decltype(functions.name)>(os::find_symbol(library, "clang_" #name)); \
  complete &= functions.name != nullptr;
  CLR_LIBCLANG_FUNCTIONS(CLR_LOAD)
#undef CLR_LOAD
  functions.file = os::library_path(library);
  if (complete) functions.resource_folder = find_resource_folder(functions.file, version);
  if (!functions.resource_folder.empty()) return functions;
  os::close_library(library);
  return std::nullopt;
}

std::optional<Libclang> find_libclang() {
  if (const auto chosen = os::variable("CLREPLAY_LIBCLANG")) return load(*chosen, 0);
  for (const auto& [name, version] : os::libclang_names()) {
    if (auto functions = load(name, version)) return functions;
  }
  return std::nullopt;
}

std::vector<std::string> language_arguments(const std::vector<BuildOption>& options, const Device* device) {
  std::vector<std::string> arguments =
      split("-x cl -target spir64 -cl-std=CL1.2 -D__OPENCL_VERSION__=120 -Wno-everything -ferror-limit=0", ' ');
  arguments.insert(arguments.end(), {"-isystem", libclang()->resource_folder + "/include"});
  if (device != nullptr) {
    std::string extensions = "-cl-ext=-all";
    for (const std::string& name : split(device->extensions, ' ')) {
      extensions += ",+" + name;
      arguments.push_back("-D" + name);  // Clang defines only those that it knows.
    }
    if (has_extension(*device, "cl_khr_fp64")) extensions += ",+__opencl_c_fp64";
    arguments.insert(arguments.end(), {"-Xclang", extensions});
    if (const int version = api_version(*device); version > 0)
      arguments.insert(arguments.end(), {"-U__OPENCL_VERSION__", formatted("-D__OPENCL_VERSION__={}", version)});
    arguments.emplace_back("-U__IMAGE_SUPPORT__");
    if (limit_of(*device, CL_DEVICE_IMAGE_SUPPORT) != 0) arguments.emplace_back("-D__IMAGE_SUPPORT__=1");
    if (limit_of(*device, CL_DEVICE_ADDRESS_BITS) == 32) arguments.insert(arguments.end(), {"-target", "spir"});
  }
  for (const BuildOption& option : options) {
    if (option.flag.starts_with("-cl-std=") || option.flag == "-cl-fast-relaxed-math") arguments.push_back(option.flag);
  }
  return arguments;
}

std::atomic<bool> sources_are_trusted{false};

bool is_safe_to_parse(const std::vector<std::string>& identity, const std::function<bool()>& parse_apart) {
  static std::mutex mutex;
  static std::unordered_map<Hash, bool, HashHasher> results;
  std::string all;
  for (const std::string& part : identity) all += formatted("{}:{}", part.size(), part);
  const Hash name = hash_of(bytes_of(all));
  const std::lock_guard lock(mutex);
  if (const auto known = results.find(name); known != results.end()) return known->second;
  return sources_are_trusted || results.emplace(name, parse_apart()).first->second;
}

}  // namespace

void trust_further_sources() { sources_are_trusted = true; }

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
  if (libclang() == nullptr) return;
  const ScratchFolder scratch;
  const StagedProgram staged = stage_program(program, chunks, scratch.path());
  const std::vector<std::string> language = language_arguments(parse_build_options(program.build->options), device);
  std::vector<std::string> arguments = language;
  arguments.insert(arguments.end(), staged.arguments.begin(), staged.arguments.end());
  // The staged folder is named after the included files.
  std::vector<std::string> parts{staged.path.substr(scratch.path().size()), read_whole_file(staged.path).value_or(""),
                                 program.build->options, joined(language, " ")};
  for (const auto& [name, content] : program.headers) parts.insert(parts.end(), {name, read_text(content, chunks)});
  parse(staged.path, arguments, scratch, parts);
}

ParsedSource::ParsedSource(const std::string& text, const std::string& build_options, uint64_t address_bits) {
  if (libclang() == nullptr) return;
  std::vector<std::string> arguments = language_arguments(parse_build_options(build_options), nullptr);
  for (const char* warning :
       {"uninitialized", "return-type", "int-conversion", "incompatible-pointer-types", "array-bounds",
        "division-by-zero", "unsequenced", "implicit-int", "implicit-function-declaration", "null-dereference",
        "integer-overflow", "pointer-integer-compare", "format", "missing-declarations", "int-to-pointer-cast",
        "pointer-to-int-cast"})
    arguments.push_back(std::string("-W") + warning);
  // Clang 14 leaves this feature of OpenCL C 3.0 out, although it assumes all others.
  arguments.emplace_back("-D__opencl_c_work_group_collective_functions=1");
  if (address_bits == 32) arguments.insert(arguments.end(), {"-target", "spir"});
  const ScratchFolder scratch;
  write_whole_file(scratch.file("source.cl"), text);
  parse(scratch.file("source.cl"), arguments, scratch, {text, build_options});
}

void ParsedSource::parse(const std::string& path, const std::vector<std::string>& arguments,
                         const ScratchFolder& scratch, const std::vector<std::string>& identity) {
  const Libclang* clang = libclang();
  const std::string headers = clang->resource_folder + "/include";
  if (!is_safe_to_parse(identity, [&] { return survives_parsing(clang->file, headers, path, arguments, scratch); }))
    return;
  std::vector<const char*> pointers;
  pointers.reserve(arguments.size());
  for (const std::string& argument : arguments) pointers.push_back(argument.c_str());
  index_ = clang->createIndex(0, 0);
  with_files_only({scratch.path(), headers}, [&] {
    clang->parseTranslationUnit2(index_, path.c_str(), pointers.data(), static_cast<int>(pointers.size()), nullptr, 0,
                                 CXTranslationUnit_KeepGoing, &unit_);
  });
  if (unit_ == nullptr) return;
  file_ = clang->getFile(unit_, path.c_str());
  for (unsigned index = 0; index < clang->getNumDiagnostics(unit_); ++index) {
    CXDiagnostic diagnostic = clang->getDiagnostic(unit_, index);
    const bool is_error = clang->getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error;
    if (is_error) errors_.push_back(clang->text(clang->getDiagnosticSpelling(diagnostic)));
    if (is_error) error_offsets_.push_back(offset_of(clang->getDiagnosticLocation(diagnostic)));
    diagnostics_.insert(is_error ? errors_.back() : clang->text(clang->getDiagnosticOption(diagnostic, nullptr)));
    clang->disposeDiagnostic(diagnostic);
  }
}

std::shared_ptr<const ParsedSource> parse_as_compiled(const ProgramInfo& program, const ChunkSource& chunks,
                                                      const std::function<bool(const ParsedSource&)>& suffices) {
  if (const Device* device = program.build->compiled_for.get(); device != nullptr && !device->extensions.empty()) {
    auto parsed = std::make_shared<const ParsedSource>(program, chunks, device);
    if (!parsed->is_parsed() || suffices(*parsed)) return parsed;
  }
  return std::make_shared<const ParsedSource>(program, chunks, nullptr);
}

ParsedSource::~ParsedSource() {
  if (unit_ != nullptr) libclang()->disposeTranslationUnit(unit_);
  if (index_ != nullptr) libclang()->disposeIndex(index_);
}

std::optional<CXCursor> ParsedSource::function(const std::string& name) const {
  std::vector<CXCursor> definitions;
  const auto collect = [](CXCursor cursor, CXCursor, CXClientData list) {
    if (cursor.kind == CXCursor_FunctionDecl && libclang()->isCursorDefinition(cursor) != 0)
      static_cast<std::vector<CXCursor>*>(list)->push_back(cursor);
    return CXChildVisit_Continue;
  };
  if (is_parsed()) libclang()->visitChildren(root(), collect, &definitions);
  const auto name_of = [](CXCursor cursor) { return libclang()->text(libclang()->getCursorSpelling(cursor)); };
  const auto found = std::ranges::find(definitions, name, name_of);
  return found != definitions.end() ? std::optional(*found) : std::nullopt;
}

std::optional<size_t> ParsedSource::offset_of(CXSourceLocation location) const {
  CXFile file = nullptr;
  unsigned offset = 0;
  libclang()->getFileLocation(location, &file, nullptr, nullptr, &offset);
  return file != nullptr && libclang()->File_isEqual(file, file_) != 0 ? std::optional<size_t>(offset) : std::nullopt;
}

std::set<std::string> ParsedSource::diagnostics() const {
  return is_parsed() ? diagnostics_ : std::set<std::string>{"libclang cannot parse it"};
}

}  // namespace clr
