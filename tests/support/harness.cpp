#include "tests/support/harness.hpp"

#include <fcntl.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "replay/icd/drivers.hpp"

namespace clr::test {
namespace {

void flatten(const nlohmann::json& value, const std::string& key, std::map<std::string, std::string>& into) {
  if (!value.is_structured()) {
    into[key] = value.is_string() ? value.get<std::string>() : value.dump();
    return;
  }
  const std::string prefix = key.empty() ? "" : key + ".";
  if (value.is_array()) into[prefix + "#"] = std::to_string(value.size());
  for (const auto& item : value.items()) flatten(item.value(), prefix + item.key(), into);
}

std::string find_driver(const std::string& name) {
  if (name == "pocl7") return environment_variable("CLREPLAY_TEST_POCL7");
  if (name == "intel") return environment_variable("CLREPLAY_TEST_INTEL");
  if (name != "oclgrind") {
    const std::string path = "/etc/OpenCL/vendors/" + name + ".icd";
    return std::filesystem::exists(path) ? path : "";
  }
  for (const Driver& each : installed_drivers()) {
    if (contains(each.library, name)) return each.library;
  }
  return {};
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Result& result) {
  return stream << "\nit " << result.exit.text() << "\n--- output:\n" << result.out << "--- errors:\n" << result.err;
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

::testing::AssertionResult has(const std::string& text, const std::string& part) {
  if (contains(text, part)) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << '"' << part << "\" is not in:\n" << text;
}

std::string built(const std::string& relative) { return BUILD_FOLDER "/" + relative; }

Words program(const std::string& name, const Words& arguments) {
  return Words{built("tests/test-programs"), name} + arguments;
}

void skip_part(const std::string& reason) { GTEST_SKIP() << reason; }

std::string driver(const std::string& name) {
  std::string found = find_driver(name);
  if (found.empty()) skip_part(name + " is not installed");
  return found;
}

EndToEnd::EndToEnd() {
  environment = {{"OCL_ICD_VENDORS", find_driver("pocl")},
                 {"OCL_ICD_FILENAMES", std::nullopt},
                 {"SAMPLE_PLATFORM", std::nullopt},
                 {"RUSTICL_ENABLE", "llvmpipe"},
                 // The tests trust their own traces, and share one cache for speed.
                 {"POCL_CACHE_DIR", built("tests/cache/pocl")},
                 {"XDG_CACHE_HOME", built("tests/cache")},
                 {"CLRECORD_SOURCE_STORE", file(".sources")},
                 {"CLREPLAY_SANDBOX_WRITE", built("tests/cache")},
                 // A driver's compiler touches much fresh memory, and huge pages save most of those page faults.
                 {"GLIBC_TUNABLES", "glibc.malloc.hugetlb=1"},
                 {"TMPDIR", file("tmp")}};
  std::filesystem::create_directory(file("tmp"));
  std::filesystem::create_directories(built("tests/cache"));
}

void EndToEnd::use_drivers(const Words& names, Simulator oclgrind) {
  for (const std::string& name : names) {
    const std::string path = driver(name);
    const bool is_folder = std::filesystem::is_directory(path);
    const std::string icd = is_folder ? std::filesystem::directory_iterator(path)->path().string() : path;
    write("vendors/" + name + ".icd", read_whole_file(icd).value_or(""));
  }
  // One that is registered is not looked for elsewhere.
  if (oclgrind == Simulator::hidden) write("vendors/oclgrind.icd", "liboclgrind-absent.so");
  environment["OCL_ICD_VENDORS"] = file("vendors");
}

Result EndToEnd::run(const Words& command, const Environment& changes) const {
  const auto create = [&](const char* name) {
    return os::Handle(open(file(name).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  };
  const os::Handle out = create(".out");
  const os::Handle err = create(".err");
  Launching launching{.arguments = command, .environment = changes, .output = &out, .errors = &err, .helper = true};
  launching.environment.insert(environment.begin(), environment.end());
  std::filesystem::current_path(folder_.path());
  Result result{Process(launching).wait(),
                read_whole_file(file(".out")).value_or(""),
                read_whole_file(file(".err")).value_or(""),
                {}};
  std::filesystem::current_path("/");
  if (const auto json = nlohmann::json::parse(result.out, nullptr, false); json.is_object())
    flatten(json, "", result.json);
  return result;
}

Result EndToEnd::clreplay(const Words& arguments, const Environment& changes) const {
  return run(Words{built("bin/clreplay")} + arguments, changes);
}

Result EndToEnd::record(const Words& command, const Words& options, const Environment& changes) const {
  return clreplay(Words{"record", "-o", trace} + options + Words{"--"} + command, changes);
}

Result EndToEnd::replay(const Words& options, const Environment& changes) const {
  return clreplay(Words{trace, "--json"} + options, changes);
}

Result EndToEnd::info(const std::string& path) const {
  return clreplay({"info", path.empty() ? trace : path, "--json"});
}

void EndToEnd::write(const std::string& name, const std::string& content) const {
  std::filesystem::create_directories(std::filesystem::path(file(name)).parent_path());
  write_whole_file(file(name), content);
}

Environment EndToEnd::faulty(Environment faults) {
  faults.insert({{"OPENCL_LAYERS", built("tests/libfault_layer.so")}, {"FAULT_PLATFORM", "Portable"}});
  return faults;
}

}  // namespace clr::test
