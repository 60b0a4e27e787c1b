#pragma once

#include <filesystem>

#include "tests/support/diagnosing.hpp"

namespace clr::test {

/// Runs the build for Windows under Wine, on PoCL. tests/suites/test_windows.sh names that build, and starts Wine's
/// server.
class Wine : public Diagnosing {
 protected:
  void SetUp() override {
    if (windows_build().empty()) GTEST_SKIP() << "./dev test-windows runs these tests";
    // Debian's Wine looks for its server there.
    environment.erase("TMPDIR");
  }

  static std::string windows_build() { return environment_variable("CLREPLAY_TEST_WINDOWS"); }
  static std::string exe(const std::string& name) { return windows_build() + "/" + name + ".exe"; }
  static Words windows_program(const std::string& name, const Words& arguments = {}) {
    return Words{exe("tests/test-programs"), name} + arguments;
  }
  Result wine(const Words& command, const Environment& changes = {}) const {
    return run(Words{"wine"} + command, changes);
  }
  Result clreplay_exe(const Words& arguments, const Environment& changes = {}) const {
    return wine(Words{exe("bin/clreplay")} + arguments, changes);
  }
  Result record_exe(const Words& command, const Words& options = {}, const Environment& changes = {}) const {
    return clreplay_exe(Words{"record", "-o", trace} + options + Words{"--"} + command, changes);
  }
  Result replay_exe(const Words& options = {}, const Environment& changes = {}) const {
    return clreplay_exe(Words{trace, "--json"} + options, changes);
  }
  /// Copies a program into the test's folder, with a library of the build beside it as OpenCL.dll.
  std::string beside(const std::string& program, const std::string& library) {
    std::filesystem::create_directories(file("app"));
    std::filesystem::copy(exe(program), file("app/app.exe"), std::filesystem::copy_options::overwrite_existing);
    std::filesystem::copy(windows_build() + "/" + library, file("app/OpenCL.dll"),
                          std::filesystem::copy_options::overwrite_existing);
    // Wine would otherwise prefer its own.
    environment["WINEDLLOVERRIDES"] = environment_variable("WINEDLLOVERRIDES") + ";opencl=n,b";
    return file("app/app.exe");
  }

  static constexpr const char* layered_loader = "tests/layered-loader/OpenCL.dll";
};

}  // namespace clr::test
