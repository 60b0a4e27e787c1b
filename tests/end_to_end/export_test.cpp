// An exported program compiles without warnings, passes where the results are right and fails where they are wrong.

#include <filesystem>

#include "tests/support/harness.hpp"
#include "trace/opencl.hpp"
#include "trace/writer.hpp"

namespace clr::test {
namespace {

/// The system's own, which sees the distribution's PyOpenCL.
const std::string system_python = "/usr/bin/python3";

class Export : public EndToEnd {
 protected:
  Result export_to(const std::string& folder, const Words& options = {}) const {
    return clreplay(Words{"export", trace, "-o", folder} + options);
  }
  Result in_folder(const std::string& folder, const std::string& command, const Environment& changes = {}) const {
    return run({"sh", "-c", "cd " + folder + " && " + command}, changes);
  }
  /// Exports to "out", and builds the program there.
  void build(const Words& options = {}) const {
    std::filesystem::remove_all(file("out"));
    const Result exported = export_to("out", options);
    ASSERT_EQ(exported.status(), 0) << exported;
    const Result compiled = in_folder("out", "cc -std=c99 -Wall -Wextra repro.c -lOpenCL -o repro");
    ASSERT_EQ(compiled.status(), 0) << compiled;
    EXPECT_EQ(compiled.err, "");
  }
  Result repro(const Environment& changes = {}) const { return in_folder("out", "./repro", changes); }
  std::string text_of(const std::string& name) const { return read_whole_file(file(name)).value_or("(absent)"); }
  bool has_pyopencl() const {
    return std::filesystem::exists(system_python) &&
           run({system_python, "-c", "import importlib.util as u; exit(not u.find_spec('pyopencl'))"}).status() == 0;
  }
  /// Makes the kernels in a folder compute something else.
  void define(const std::string& folder, const std::string& definition) const {
    for (const auto& entry : std::filesystem::directory_iterator(file(folder))) {
      if (entry.path().extension() != ".cl") continue;
      write_whole_file(entry.path(), "#define " + definition + "\n" + read_whole_file(entry.path()).value());
    }
  }
  /// A trace of our own making: one queue, and then the records.
  void write_trace(const std::vector<Record>& records) const {
    Writer writer(File::claim(file(trace)).value());
    writer.append(Device{.id = 1,
                         .platform = "Right",
                         .name = "reference",
                         .driver_version = "1.0",
                         .limits = {{CL_DEVICE_ADDRESS_BITS, 64}, {CL_DEVICE_ENDIAN_LITTLE, 1}}});
    writer.append(Command(CreateContext{2, {1}}));
    writer.append(Command(CreateQueue{3, 2, 1}));
    for (const Record& record : records) writer.append(record);
    writer.seal(Ending::complete);
  }
};

class ExportedBehaviour : public Export, public ::testing::WithParamInterface<std::string> {};

TEST_P(ExportedBehaviour, PassesAndCatchesOtherResults) {
  ASSERT_EQ(record(program(GetParam())).status(), 0);
  ASSERT_NO_FATAL_FAILURE(build());
  const Result right = repro();
  EXPECT_EQ(right.status(), 0) << right;
  EXPECT_TRUE(has(right.out, "OK: all"));
  define("out", "SALT 2");
  const Result wrong = repro();
  EXPECT_EQ(wrong.status(), 1) << wrong;
  EXPECT_TRUE(has(wrong.out, "values differ"));
}

INSTANTIATE_TEST_SUITE_P(Some, ExportedBehaviour,
                         ::testing::Values("large_transfers", "copy_and_fill", "sub_buffers", "rectangles", "maps",
                                           "host_pointer_stored_to_bare", "read_seen_through_another_queue",
                                           "unmap_behind_user_event", "blocked_until_another_thread_sets_event",
                                           "user_event_never_set", "out_of_order_queue", "image_types",
                                           "image_with_sampler", "image_fill_copy_and_map", "fine_grained_svm",
                                           "pointers_stored_in_svm", "compile_and_link", "all_kernels_and_a_clone",
                                           "argument_kinds"),
                         [](const auto& each) { return each.param; });

TEST_F(Export, PythonPassesAndCatchesOtherResults) {
  if (!has_pyopencl()) GTEST_SKIP() << "PyOpenCL is not installed";
  for (const std::string name : {"rectangles", "unmap_behind_user_event", "image_fill_copy_and_map", "coarse_svm"}) {
    ASSERT_EQ(record(program(name)).status(), 0);
    ASSERT_EQ(export_to(name, {"--python"}).status(), 0);
    const Result right = run({system_python, name + "/repro.py"});
    EXPECT_EQ(right.status(), 0) << name << right;
    define(name, "SALT 2");
    const Result wrong = run({system_python, name + "/repro.py"});
    EXPECT_EQ(wrong.status(), 1) << name << wrong;
    EXPECT_TRUE(has(wrong.out, "values differ"));
  }
}

TEST_F(Export, TakesExpectedValuesFromTheReferenceAndSaysSo) {
  NEEDS_DRIVER("oclgrind");
  const Environment fault = faulty({{"FAULT_MISCOMPILE", "+ 40=>+ 41"}});
  const Words command =
      program("fills_buffer", {"kernel void k(global int* out) { out[get_global_id(0)] = 2 + 40; }", "256"});
  ASSERT_EQ(record(command).status(), 0);
  const Result plain = export_to("plain");
  EXPECT_TRUE(has(plain.out, "may themselves be the bug"));
  EXPECT_TRUE(has(text_of("plain/REPORT.md"), "may themselves be the bug"));
  EXPECT_TRUE(has(text_of("plain/repro.c"), "may themselves be the bug"));

  ASSERT_NO_FATAL_FAILURE(build({"--reference", driver("oclgrind")}));
  const Result wrong = repro(fault);
  EXPECT_EQ(wrong.status(), 1) << wrong;
  EXPECT_TRUE(has(wrong.out, "out[0]: expected 42, actual 43"));
  EXPECT_TRUE(has(wrong.out, "those of a reference, Oclgrind"));
  EXPECT_EQ(repro({{"OCL_ICD_VENDORS", driver("oclgrind")}}).status(), 0);

  EXPECT_EQ(in_folder("out", "./repro 0").status(), 0);
  EXPECT_EQ(repro({{"REPRO_DEVICE", "PORTABLE"}}).status(), 0);
  EXPECT_EQ(in_folder("out", "./repro 99").status(), 2);
  EXPECT_EQ(repro({{"REPRO_DEVICE", "no such device"}}).status(), 2);
  EXPECT_EQ(run({"out/repro"}).status(), 2) << "its kernel is in another folder";
  write("out/k.cl", "not OpenCL C");
  EXPECT_EQ(repro().status(), 1);
}

TEST_F(Export, JudgesFloatsAsAReplayDoes) {
  const std::string source =
      "#ifndef ERROR\n#define ERROR 0\n#endif\ntypedef struct { float x; int n; } pair;\n"
      "kernel void k(global pair* out) { int i = get_global_id(0);\n"
      "  out[i].x = i == 0 ? NAN : i == 1 ? 0.0f + (ERROR) : 100.0f * (1.0f + (ERROR)); out[i].n = i; }";
  ASSERT_EQ(record(program("fills_buffer", {source, "512"})).status(), 0);
  const bool python = has_pyopencl();
  if (!python) skip_part("PyOpenCL is not installed");
  for (const auto& [error, options, status] :
       std::vector<std::tuple<std::string, Words, int>>{{"1e-6f", {}, 0},
                                                        {"1e-4f", {}, 1},
                                                        {"1e-6f", {"--exact"}, 1},
                                                        {"1e-4f", {"--ulp", "2", "--abs", "0.1"}, 0}}) {
    EXPECT_EQ(replay(Words{"--flags", "-DERROR=" + error} + options).status(), status);
    ASSERT_NO_FATAL_FAILURE(build(options));
    define("out", "ERROR " + error);
    EXPECT_EQ(repro().status(), status) << error;
    if (!python) continue;
    std::filesystem::remove_all(file("out"));
    ASSERT_EQ(export_to("out", options + Words{"--python"}).status(), 0);
    define("out", "ERROR " + error);
    EXPECT_EQ(run({system_python, "out/repro.py"}).status(), status) << error;
  }
}

TEST_F(Export, LeavesOutWhatNothingWroteButSeesADroppedStore) {
  for (const std::string place : {"get_global_id(0)", "get_global_id(0) * 3"}) {
    const std::string source = "kernel void k(global uint* out) {\n#ifndef DROP\nout[" + place + "] = 0;\n#endif\n}";
    ASSERT_EQ(record(program("fills_part_of_fresh_buffer", {source})).status(), 0);
    ASSERT_NO_FATAL_FAILURE(build());
    EXPECT_EQ(repro().status(), 0) << place;
    define("out", "DROP");
    EXPECT_TRUE(has(repro().out, "WRONG: 64 of"));
  }
}

TEST_F(Export, CarriesIncludesWhereverItIsMoved) {
  write("my headers/found.h", "#include \"../sibling.h\"\n");
  write("sibling.h", "#define A 1\n");
  write("absolute.h", "#define B 2\n");
  const std::string source = formatted(
      "#include \"my headers/found.h\"\n#include \"{}\"\n"
      "kernel void bump(global uint* d) {{ d[get_global_id(0)] += A + B; }}",
      file("absolute.h"));
  ASSERT_EQ(record(program("given_source", {source})).status(), 0);
  ASSERT_NO_FATAL_FAILURE(build());
  for (const char* name : {"my headers", "sibling.h", "absolute.h"}) std::filesystem::remove_all(file(name));
  std::filesystem::rename(file("out"), file("moved"));
  const Result moved = in_folder("moved", "./repro");
  EXPECT_EQ(moved.status(), 0) << moved;
}

TEST_F(Export, KeepsTheOrderOnOclgrind) {
  NEEDS_DRIVER("oclgrind");
  for (const char* name : {"out_of_order_queue", "write_filled_late", "read_enqueued_before_its_writer"}) {
    ASSERT_EQ(record(program(name)).status(), 0);
    ASSERT_NO_FATAL_FAILURE(build());
    const Result result = repro({{"OCL_ICD_VENDORS", driver("oclgrind")}});
    EXPECT_EQ(result.status(), 0) << name << result;
  }
}

TEST_F(Export, RollsRepetitionUp) {
  ASSERT_EQ(record({built("kernels/long_search"), "512"}).status(), 0);
  ASSERT_NO_FATAL_FAILURE(build());
  const std::string text = text_of("out/repro.c");
  EXPECT_LT(std::count(text.begin(), text.end(), '\n'), 1000);
  EXPECT_EQ(repro().status(), 0);
}

TEST_F(Export, ReportsWhatTheFaultSummaryKnows) {
  write_trace({FaultSummary{.suspect = {.platform = "Acme CL", .name = "Acme 9", .driver_version = "7.1"},
                            .symptom = "kernel k stores a wrong value",
                            .place = "out[3]",
                            .expected = "42",
                            .actual = "43",
                            .attempts = 10,
                            .failures = 7,
                            .right_on = {"Acme 9 (7.0)"},
                            .ruled_out = {"data races"},
                            .workaround = "build with -cl-opt-disable"}});
  ASSERT_EQ(export_to("out").status(), 0);
  for (const char* part : {"**Device:** Acme 9", "**Driver version:** 7.1", "**OS:** not known", "`out[3]`",
                           "**Expected:** `42`", "**Actual:** `43`", "7 of 10 runs", "- Acme 9 (7.0)", "- data races",
                           "build with -cl-opt-disable", "cc repro.c -lOpenCL -o repro && ./repro"})
    EXPECT_TRUE(has(text_of("out/REPORT.md"), part));
  EXPECT_TRUE(has(text_of("out/repro.c"), "reported_device[] = \"Acme 9\""));
}

TEST_F(Export, ChecksARefusedBuildThatTheReferenceAccepts) {
  write_trace({Command(CreateProgram{4, 2, ProgramForm::source, Blob::holding(bytes_of("kernel void k() {}"))}),
               Command(Build{4}), Outcome{4, -11, "internal compiler error"}});
  ASSERT_NO_FATAL_FAILURE(build({"--reference", driver("pocl")}));
  EXPECT_TRUE(has(text_of("out/REPORT.md"), "internal compiler error"));
  EXPECT_EQ(repro().status(), 0);
  write("out/program.cl", "not OpenCL C");
  EXPECT_EQ(repro().status(), 1);
}

TEST_F(Export, KeepsATracesTextAsText) {
  const std::string hostile = "../../x */ \"'?\?/\n#error escaped\n``` <b>$0 [a](b) \x1b\xff\\";
  const Blob source = Blob::holding(bytes_of("kernel void k() {}\n```\n"));
  write_trace({Command(CreateProgram{4, 2, ProgramForm::source, source}),
               Command(Build{4, false, hostile, {}, {{"/../../../escaped.h", source}}, "/../" + hostile}),
               Command(CreateKernel{5, 4, hostile}), Command(Launch{{3}, 5, 1, {}, {1, 1, 1}}),
               FaultSummary{.suspect = {.platform = hostile, .name = hostile}, .symptom = hostile, .log = hostile}});
  ASSERT_NO_FATAL_FAILURE(build());
  EXPECT_TRUE(std::filesystem::exists(file("out/x_error_escaped_b.cl")));
  EXPECT_FALSE(std::filesystem::exists(file("escaped.h")));
  const std::string report = text_of("out/REPORT.md");
  EXPECT_TRUE(has(report, "\\`\\`\\` \\<b\\>"));
  EXPECT_TRUE(has(report, "````c\nkernel void k() {}\n```\n````\n"));
  EXPECT_FALSE(contains(report, "\x1b"));
  if (!std::filesystem::exists(system_python)) GTEST_SKIP() << system_python << " is not installed";
  ASSERT_EQ(export_to("script", {"--python"}).status(), 0);
  EXPECT_EQ(run({system_python, "-m", "py_compile", "script/repro.py"}).status(), 0);
  EXPECT_FALSE(contains(text_of("script/repro.py"), "\n#error"));
}

TEST_F(Export, RefusesByNameAndLeavesNothing) {
  write_trace({Command(CreateBuffer{4, 2, 0, 16}), Command(UnsupportedCall{"clEnqueueAcquireGLObjects", {4}})});
  const Result refused = export_to("new/out");
  EXPECT_EQ(refused.status(), 2);
  EXPECT_TRUE(has(refused.err, "clEnqueueAcquireGLObjects"));
  EXPECT_FALSE(std::filesystem::exists(file("new")));

  trace = "usm.cltrace";
  write_trace({Command(Allocate{4, 2, AllocationKind::usm_device, 0, 16})});
  const Result beyond = export_to("out", {"--python"});
  EXPECT_EQ(beyond.status(), 2);
  EXPECT_TRUE(has(beyond.err, "unified shared memory"));

  write("mine/repro.c", "my own");
  EXPECT_EQ(export_to("mine").status(), 2);
  EXPECT_EQ(text_of("mine/repro.c"), "my own");
}

}  // namespace
}  // namespace clr::test
