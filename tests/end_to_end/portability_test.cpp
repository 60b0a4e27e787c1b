// Traces away from where they were made: without their files, and on other devices.

#include <filesystem>

#include "tests/support/forged.hpp"
#include "tests/support/harness.hpp"
#include "trace/opencl.hpp"

namespace clr::test {
namespace {

using Portability = EndToEnd;

const std::string adds_value = "kernel void bump(global uint* d) { d[get_global_id(0)] += VALUE; }\n";

TEST_F(Portability, IncludedFilesTravelWithTheTrace) {
  write("src/here.h", "#include \"nested/inner.h\"\n");
  write("src/nested/inner.h", "#include \"../sibling.h\"\n");
  write("src/sibling.h", "#define A 1\n");
  write("src/searched/found.h", "#define B 2\n");
  write("src/searched/unused.h", "private text");
  write("src/absolute.h", "#define C 3\n");
  write("src/by-macro/named.h", "#define D 4\n");
  const std::string source = formatted(
      "#include \"src/here.h\"\n#include <found.h>\n#include \"{}\"\n#define TEXT(x) #x\n#define PATH(x) TEXT(x)\n"
      "#include PATH(FOLDER/named.h)\n#define VALUE (A + B + C + D)\n{}",
      file("src/absolute.h"), adds_value);
  const Result recorded = record(program("given_source", {source, "-I src/searched -DFOLDER=" + file("src/by-macro")}));
  ASSERT_EQ(recorded.status(), 0) << recorded;
  std::filesystem::remove_all(file("src"));
  write("src/absolute.h", "#error this file has changed since\n");
  for (const char* name : {"pocl", "rusticl", "oclgrind", "intel"}) {
    if (driver(name).empty()) continue;
    const Result replayed = replay({"--device", driver(name)});
    EXPECT_EQ(replayed["verdict"], "identical") << name << replayed;
  }
}

TEST_F(Portability, AddedDefineReplacesTheRecordedOne) {
  record(program("given_source", {adds_value, "-Werror -D VALUE=1"}));
  EXPECT_EQ(replay({"--flags", "-DVALUE=1"})["verdict"], "identical");
  EXPECT_EQ(replay({"--flags", "-DVALUE=2"})["verdict"], "different");
  EXPECT_EQ(replay({"--drop-flags", "-DVALUE"})["verdict"], "failed");
}

TEST_F(Portability, AnotherDriversOptionsAreAdaptedAloud) {
  NEEDS_DRIVER("rusticl");
  record(program("given_source", {adds_value, "-g -DVALUE=\"1 + 2\""}));
  const Result replayed = replay({"--device", driver("rusticl")});
  EXPECT_EQ(replayed["verdict"], "identical") << replayed;
  EXPECT_TRUE(has(replayed["warnings.0"], "-g is left out"));
  EXPECT_EQ(replay({"--device", driver("rusticl"), "--flags", "-DVALUE=8"})["verdict"], "different");
}

TEST_F(Portability, CachedBinaryTiesTheTraceUnlessSourceIsPreferred) {
  NEEDS_DRIVER("oclgrind");
  const Words command = program("cached_binary", {file("cache.bin")});
  const std::string cold = run(command).out;
  EXPECT_TRUE(has(record(command).err, "--prefer-source"));
  EXPECT_EQ(replay()["verdict"], "identical");
  const Result refused = replay({"--device", "oclgrind"});
  EXPECT_EQ(refused.status(), 2);
  EXPECT_TRUE(has(refused.err, "only as a binary"));

  EXPECT_EQ(record(command, {"--prefer-source"}).out, cold);
  EXPECT_EQ(replay({"--device", "oclgrind"})["verdict"], "identical");
}

TEST_F(Portability, AFailedBuildIsAMissingFeatureOnlyIfTheCodeUsesIt) {
  NEEDS_DRIVER("rusticl");
  const auto build_on_rusticl = [&](const std::string& statement) {
    Device device{.id = 100, .name = "rich", .extensions = "cl_khr_subgroups cl_acme_widgets"};
    device.limits = {{CL_DEVICE_ADDRESS_BITS, 64}, {CL_DEVICE_ENDIAN_LITTLE, 1}};
    {
      ForgedTrace forged(file(trace));
      forged.add(device);
      forged.add_build("kernel void k(global uint* out) { " + statement + " }");
      forged.add_launch();
    }
    return replay({"--device", driver("rusticl")});
  };
  EXPECT_TRUE(has(build_on_rusticl("*out = sub_group_reduce_add(*out);").err, "It lacks:\n  sub-groups"));
  EXPECT_TRUE(has(build_on_rusticl("\n#ifndef cl_acme_widgets\n#error\n#endif\n").err, "It lacks:\n  cl_acme_widgets"));
  for (const char* statement : {"uint sub_group_total = ;", "*out = ; /* error: cl_acme_widgets, sub_group_any() */"}) {
    const Result result = build_on_rusticl(statement);
    EXPECT_EQ(result["verdict"], "failed") << result;
    EXPECT_EQ(clreplay({"check", trace, "--device", driver("rusticl"), "--json"})["failed"], "1");
  }
}

TEST_F(Portability, EverythingThatTheDeviceLacksIsListed) {
  NEEDS_DRIVER("rusticl");
  record(program("needs_much"));
  const Result refused = replay({"--device", driver("rusticl")});
  EXPECT_EQ(refused.status(), 2);
  for (const char* lack :
       {"double precision (cl_khr_fp64), first needed by command 4",
        "shared virtual memory (SVM), first needed by command 5", "work-items in a work-group: 2048 is needed"}) {
    EXPECT_TRUE(has(refused.err, lack));
  }
}

TEST_F(Portability, DoubleBehindAGuardIsNoObstacle) {
  NEEDS_DRIVER("rusticl");
  record(program("given_source",
                 {"#ifdef cl_khr_fp64\ndouble unused(double x) { return x; }\n#endif\n" + adds_value, "-DVALUE=1"}));
  EXPECT_EQ(replay({"--device", driver("rusticl")})["verdict"], "identical");
}

TEST_F(Portability, ChoosingADevice) {
  NEEDS_DRIVER("rusticl");
  NEEDS_DRIVER("oclgrind");
  record(program("write_launch_read"));
  write("both/a.icd", read_whole_file(driver("rusticl")).value_or(""));
  write("both/b.icd", read_whole_file(driver("pocl")).value_or(""));
  environment["OCL_ICD_VENDORS"] = file("both");
  environment["RUSTICL_ENABLE"] = std::nullopt;
  const auto platform_of = [&](const std::string& name) {
    return replay({"--device", name})["sides.actual.device.platform"];
  };
  const Result listed = clreplay({"devices", "--json"});
  EXPECT_EQ(listed["devices.#"], "3");
  EXPECT_EQ(listed["devices.2.type"], "simulator");
  EXPECT_EQ(platform_of("0"), "rusticl");
  EXPECT_EQ(platform_of("cpu"), "Portable Computing Language");
  EXPECT_EQ(platform_of("PoCL"), "Portable Computing Language");
  EXPECT_EQ(platform_of("OCLGRIND"), "Oclgrind");
  EXPECT_EQ(platform_of("both/a.icd"), "rusticl");
  EXPECT_EQ(platform_of(driver("oclgrind")), "Oclgrind");
  for (const auto& [name, message] : {std::pair("gpu", "no GPU"),
                                      {"3", "no device 3"},
                                      {"opencl", "several drivers"},
                                      {"./both", "several drivers"},
                                      {"matrox", "no device matches"},
                                      {"./none.so", "does not exist"}}) {
    const Result result = replay({"--device", name});
    EXPECT_EQ(result.status(), 2) << name;
    EXPECT_TRUE(has(result.err, message));
  }
}

TEST_F(Portability, AbsentRecordedDeviceFallsBackOnTheCpu) {
  NEEDS_DRIVER("rusticl");
  record(program("write_launch_read"), {}, {{"OCL_ICD_VENDORS", driver("rusticl")}});
  const Result replayed = replay();
  EXPECT_EQ(replayed["verdict"], "identical");
  EXPECT_TRUE(has(replayed["warnings.0"], "is not here"));
}

TEST_F(Portability, RepeatedDataIsStoredOnce) {
  record(program("repeated_upload"));
  EXPECT_LT(std::filesystem::file_size(file(trace)), 1'100'000U);
  EXPECT_EQ(replay()["verdict"], "identical");
}

TEST_F(Portability, UsageErrors) {
  for (const Words& arguments : {Words{}, Words{"replya"}, Words{"info"}, Words{"record"},
                                 Words{trace, "--timeout", "soon"}, Words{trace, "--type", "quux"}}) {
    const Result result = clreplay(arguments);
    EXPECT_EQ(result.status(), 2) << result;
    EXPECT_NE(result.err, "");
  }
  EXPECT_TRUE(has(clreplay({"--help"}).out, "record"));
}

}  // namespace
}  // namespace clr::test
