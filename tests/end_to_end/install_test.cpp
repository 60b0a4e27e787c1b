// What an installation offers and says about itself. tests/suites/packages.sh tries the packages.

#include <filesystem>

#include "tests/support/harness.hpp"
#include "trace/container.hpp"

namespace clr::test {
namespace {

using Installed = EndToEnd;

TEST_F(Installed, TheVersionNamesTheFormats) {
  const Result result = clreplay({"--version"});
  EXPECT_TRUE(result.out.starts_with("clreplay " CLR_VERSION "\n")) << result;
  EXPECT_TRUE(has(result.out, formatted("writes trace format {}, and reads format", format_version)));
}

TEST_F(Installed, DevicesSaysWhyThereAreNoneAndWhatIsMissing) {
  std::filesystem::create_directory(file("none"));
  const Result bare =
      clreplay({"devices"}, {{"OCL_ICD_VENDORS", file("none")}, {"CLREPLAY_LIBCLANG", "none"}, {"PATH", "/none"}});
  EXPECT_EQ(bare.status(), 0);
  for (const char* part : {"OCL_ICD_VENDORS is set", "No driver is registered", "pocl-opencl-icd", "optional: libclang",
                           "compared as bytes", "optional: a C preprocessor"})
    EXPECT_TRUE(has(bare.out, part));

  // A driver of that name keeps the real Oclgrind from being looked for.
  write("broken/x.icd", "liboclgrind-absent.so");
  const Result broken = clreplay({"devices"}, {{"OCL_ICD_VENDORS", file("broken")}});
  for (const char* part : {"There are no OpenCL devices", "liboclgrind-absent.so: cannot open", "optional: Oclgrind"})
    EXPECT_TRUE(has(broken.out, part));

  const Result usual = clreplay({"devices", "--json"});
  EXPECT_EQ(usual["explanation.#"], "0");
  EXPECT_EQ(usual["optional.1.name"] + usual["optional.1.present"], "libclangtrue");
}

TEST_F(Installed, TheCMakePackageMakesTestsOfAnArchive) {
  NEEDS_DRIVER("oclgrind");
  ASSERT_EQ(run({"cmake", "--install", built(""), "--prefix", file("first")}).status(), 0);
  std::filesystem::rename(file("first"), file("moved here"));
  write("user/my traces/deep/wrong.toml", "flags = ['-DSALT=2']\ndescription = \"\\nskipped: no\"");
  for (const auto& [name, recorded] :
       {std::pair("right", "write_launch_read"), {"deep/wrong", "write_launch_read"}, {"svm", "coarse_svm"}}) {
    trace = formatted("user/my traces/{}.cltrace", name);
    ASSERT_EQ(record(program(recorded)).status(), 0);
  }
  const auto configure = [&](const std::string& arguments) {
    write("user/CMakeLists.txt",
          "cmake_minimum_required(VERSION 3.16)\nproject(user NONE)\nenable_testing()\n"
          "find_package(clreplay " CLR_VERSION " REQUIRED)\nclreplay_add_tests(" +
              arguments + ")\n");
    return run({"cmake", "-G", "Ninja", "-S", "user", "-B", "b", "-DCMAKE_PREFIX_PATH=" + file("moved here")});
  };
  const Result configured = configure("\"my traces\" DEVICES oclgrind OPTIONS --exact");
  ASSERT_EQ(configured.status(), 0) << configured;
  const Result tested = run({"ctest", "--test-dir", "b"});
  for (const char* part :
       {"1 tests failed out of 3", "my_traces/deep/wrong@oclgrind (Failed)", "my_traces/svm@oclgrind (Skipped)"})
    EXPECT_TRUE(has(tested.out, part));
  EXPECT_TRUE(has(configure("absent").err, "no traces"));
}

}  // namespace
}  // namespace clr::test
