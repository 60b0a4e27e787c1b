// Files that are empty, foreign, too new, corrupted, cut short, or forged to ask too much.

#include <filesystem>

#include "layer/includes.hpp"
#include "replay/survey/survey.hpp"
#include "tests/support/forged.hpp"
#include "tests/support/harness.hpp"
#include "trace/limits.hpp"
#include "trace/opencl.hpp"

namespace clr::test {
namespace {

using F = ForgedTrace;
using Forgery = std::function<void(ForgedTrace&)>;

class Damage : public EndToEnd {
 protected:
  std::vector<Words> commands_on(const std::string& path) const {
    return {{"replay", path},
            {"info", path},
            {"dump", path},
            {"diff", path, trace},
            {"diff", trace, path},
            {"diagnose", path},
            {"step", path, "--launch", "1"},
            {"trim", path, "--launch", "1", "-o", "out"},
            {"reduce", path, "-o", "out"},
            {"export", path, "-o", "out"},
            {"extract", path, "-o", "out"},
            {"scrub", path, "-o", "out"},
            {"repack", path, "-o", "out"},
            {"archive", path, "--reference", "cpu", "-o", "out"},
            {"check", path}};
  }

  void forge(const Forgery& forgery) const {
    ForgedTrace forged(file(trace));
    forgery(forged);
  }

  /// With a minute of the processor, and this much address space.
  Result capped(const Words& arguments, int mebibytes = 1024) const {
    const std::string script = formatted("ulimit -t 60; ulimit -v {}; exec \"$@\"", mebibytes * 1024);
    return run(Words{"sh", "-c", script, "sh", built("bin/clreplay")} + arguments, {{"CLREPLAY_LIBCLANG", "none"}});
  }

  void expect_refusal(const Forgery& forgery, const std::string& message, int mebibytes = 1024) const {
    forge(forgery);
    const Result result = capped({"replay", trace}, mebibytes);
    EXPECT_EQ(result.status(), 2) << message << result;
    EXPECT_TRUE(has(result.err, trace + " is damaged at "));
    EXPECT_TRUE(has(result.err, message));
  }

  void expect_refusal(const Forgery& forgery, const Ceiling& ceiling, int mebibytes = 1024) const {
    expect_refusal(forgery, formatted("{}, and the limit is {}", ceiling.what, ceiling.most), mebibytes);
  }

  /// It costs the file one chunk, however large it is.
  static Blob zeros(ForgedTrace& forged, uint64_t size) {
    return {size, {}, std::vector(size / chunk_size, forged.writer.store_chunk(Bytes(chunk_size)))};
  }
};

TEST_F(Damage, InALargeTraceIsFoundWhenTheReplayGetsThere) {
  record(program("lasting_objects", {"27", "16384"}));
  ASSERT_GT(std::filesystem::file_size(file(trace)), largest_always_verified);
  File opened = File::open_to_update(file(trace)).value();
  opened.write_at(opened.size() / 2, bytes_of("damage"));
  const Result result = replay();
  EXPECT_EQ(result.status(), 2) << result;
  EXPECT_TRUE(has(result.err, "is damaged at byte"));
}

TEST_F(Damage, EveryCommandNamesItAndExitsWith2) {
  record(program("large_transfers"));
  const std::string whole = read_whole_file(file(trace)).value();
  const auto changed = [&](size_t at) {
    return std::string(whole).replace(at, 1, 1, static_cast<char>(whole[at] ^ 4));
  };
  const std::vector<std::pair<std::string, std::string>> files{{"", "is empty"},
                                                               {"#!/bin/sh\n", "is not a clreplay trace"},
                                                               {changed(8), "needs a newer clreplay"},
                                                               {changed(16), "damaged at byte 0"},
                                                               {changed(100), "damaged at byte 40"},
                                                               {changed(whole.size() / 2), "damaged at byte"},
                                                               {changed(whole.size() - 1), "damaged at byte"}};
  for (const auto& [content, message] : files) {
    write("bad.cltrace", content);
    for (const Words& command : commands_on("bad.cltrace")) {
      const Result result = clreplay(command);
      EXPECT_EQ(result.status(), 2) << command[0] << result;
      EXPECT_TRUE(has(result.err + result.out, "bad.cltrace ")) << command[0];
      EXPECT_TRUE(has(result.err + result.out, message)) << command[0];
      EXPECT_FALSE(std::filesystem::exists(file("out"))) << command[0];
    }
  }
}

TEST_F(Damage, CutTraceYieldsTheTransfersBeforeTheCutAndSaysSo) {
  ASSERT_EQ(record(program("new_data_each_round", {"40"})).status(), 0);
  const std::string whole = read_whole_file(file(trace)).value();
  for (const size_t quarters : {1, 2, 3}) {
    write("cut.cltrace", whole.substr(0, whole.size() * quarters / 4));
    const Result replayed = clreplay({"cut.cltrace", "--json"});
    EXPECT_EQ(replayed["verdict"], "identical") << replayed;
    EXPECT_GE(std::stoul(replayed["readbacks.compared"]), 10 * quarters - 1);
    EXPECT_TRUE(has(replayed["warnings.0"], "cut short"));
  }
  for (const Words& command : commands_on("cut.cltrace")) {
    if (command[0] == "reduce" || command[0] == "archive" || command[0] == "check") continue;
    const Result result = clreplay(command);
    EXPECT_TRUE(has(result.out + result.err, "cut short")) << command[0];
    std::filesystem::remove_all(file("out"));
  }
}

TEST_F(Damage, CutTraceWithoutBulkDataYieldsMostOfItsCommands) {
  constexpr uint64_t count = 20'000;
  forge([](F& f) {
    for (uint64_t turn = 0; turn < count; ++turn) f.add(Finish{F::queue, hash_of(raw_bytes(turn)).low});
  });
  std::filesystem::resize_file(file(trace), std::filesystem::file_size(file(trace)) / 2);
  EXPECT_GT(OpenTrace(file(trace)).survey.commands, count * 3 / 8);
}

TEST_F(Damage, WhatNoRecorderWritesIsAnError) {
  expect_refusal(
      [](F& f) {
        f.add(CreateQueue{F::queue, F::context});
      },
      "command 3 (create-queue): it reuses the number");
  expect_refusal([](F& f) { f.add(Flush{99}); }, "command 3 (flush): it uses object 99, which nothing has made");
  expect_refusal(
      [](F& f) {
        f.add(Payload{f.add(CreateBuffer{F::buffer, F::context, CL_MEM_COPY_HOST_PTR, 64}), PayloadRole::upload,
                      Blob::holding(Bytes(8))});
      },
      "its data does not have its size");
  expect_refusal([](F& f) { f.add(SetArg{.kind = ArgKind::count}); }, "a field of a record is out of range");
  expect_refusal(
      [](F& f) {
        f.add(Payload{1, PayloadRole::upload, {uint64_t{1} << 50}});
      },
      "does not have the size that it claims");
  expect_refusal([](F& f) { f.add(Outcome{50}); }, "an annotation comes before its command");
  expect_refusal([](F& f) { f.add_build("", {.directory = std::string("/..\0/x", 6)}); }, "a path holds a zero byte");
}

TEST_F(Damage, InvalidCallsNeverReachADriver) {
  const Id id = F::first_free;
  const CreateImage image{id, F::context, 0, CL_MEM_OBJECT_IMAGE2D, {CL_RGBA, CL_FLOAT}, 16, {4, 4, 1}};
  const auto image_with = [&](const std::function<void(CreateImage&)>& change) {
    CreateImage changed = image;
    change(changed);
    return changed;
  };
  const std::vector<std::pair<Command, std::string>> calls{
      {Read{{F::queue}, {F::buffer, {8}}, Shape::linear(16)}, "reaches outside"},
      {Read{{F::queue}, {F::buffer, {UINT64_MAX}}, Shape::linear(2)}, "reaches outside"},
      {Read{{F::queue}, {F::buffer, {}, 2}, {{4, 2, 1}, true}}, "reaches outside"},
      {Read{{F::queue}, {F::buffer}, {{4, 2, 1}, true}, {1}}, "pitches are impossible"},
      {Read{{F::queue}, {F::buffer}, {{4, 2, 1}}}, "shape does not fit"},
      {Read{{F::queue}, {F::kernel}, Shape::linear(4)}, "not recorded"},
      {Fill{{F::queue}, {F::buffer}, Shape::linear(6), Bytes(4)}, "not a multiple"},
      {Fill{{F::queue}, {F::buffer}, Shape::linear(6), Bytes(3)}, "impossible size"},
      {Map{{F::queue}, id, {F::buffer}, Shape::linear(4), 64}, "flags are unknown"},
      {Migrate{{F::queue}, {F::buffer}, 64}, "flags are unknown"},
      {CreateSubBuffer{id, F::buffer, 0, 8, 16}, "outside its parent"},
      {CreateBuffer{id, F::context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4}, "contradict"},
      {image_with([](CreateImage& each) { each.type = 7; }), "not an image's"},
      {image_with([](CreateImage& each) { each.extent[2] = 2; }), "does not fit its type"},
      {image_with([](CreateImage& each) { each.row_pitch = 8; }), "pitches are impossible"},
      {CreateSampler{id, F::context, false, 5, CL_FILTER_NEAREST}, "mode is unknown"},
      {Allocate{id, F::context, AllocationKind::svm, 0, 64, 3}, "power of two"},
      {CreateQueue{id, F::context, 0, 0, 0, true, {1}}, "keys and values"},
      {Launch{{F::queue}, F::kernel, 4}, "number of dimensions"},
      {Launch{{F::queue}, F::kernel, 2, {}, {uint64_t{1} << 40, uint64_t{1} << 40, 1}}, "work sizes"},
      {SetExecInfo{F::kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, {}, Bytes(8, 1)}, "bare addresses"},
      {HostLoad{F::buffer, {0, 4}}, "no allocation"}};
  const auto start = [](F& f) {
    f.add_build("kernel void k(global int* out) {}");
    f.add_launch();
  };
  for (const auto& call : calls) {
    forge([&](F& f) {
      start(f);
      f.add(call.first);
    });
    const Result result = replay();
    EXPECT_EQ(result["verdict"], "identical") << call.second << result;
    EXPECT_TRUE(has(result["warnings.0"], "is left out of a replay"));
    EXPECT_TRUE(has(result["warnings.0"], call.second));
  }
}

TEST_F(Damage, SizesPastTheLimitsAreRefusedQuickly) {
  const auto program_of = [](ProgramForm form, uint64_t size) {
    return [=](F& f) { f.add(CreateProgram{F::first_program, F::context, form, zeros(f, size)}); };
  };
  expect_refusal(program_of(ProgramForm::source, uint64_t{64} << 30), limits::source_bytes);
  expect_refusal(program_of(ProgramForm::binary, uint64_t{64} << 30), limits::binary_bytes);
  expect_refusal([](F& f) { f.add(CreateBuffer{F::buffer, F::context, 0, UINT64_MAX}); }, limits::memory_bytes);
  expect_refusal(
      [](F& f) {
        f.add_build("", {.files = {{"/a.h", zeros(f, uint64_t{64} << 30)}}});
      },
      limits::included_bytes);
  expect_refusal([](F& f) { f.add_build("", {.options = std::string(2 << 20, ' ')}); }, limits::option_bytes);
  expect_refusal([](F& f) { f.add_build("", {.directory = std::string(5000, 'a')}); }, limits::path_bytes);
  expect_refusal([](F& f) { f.add(SetArg{.value = Bytes(1 << 20)}); }, limits::value_bytes);
  expect_refusal(
      [](F& f) {
        f.add(CreateProgram{F::kernel, F::context, ProgramForm::source, zeros(f, limits::source_bytes.most)});
        f.add_build("", {.headers = std::vector<EmbeddedHeader>(1000, {"a.h", F::kernel})});
      },
      limits::included_bytes);
  expect_refusal([](F& f) { f.add(CreateKernel{.name = std::string(1 << 20, 'a')}); }, limits::name_bytes);
  expect_refusal([](F& f) { f.add(Signature{1, std::vector<Parameter>(3'500'000)}); }, limits::list_bytes);
  expect_refusal(
      [](F& f) {
        for (int turn = 0; turn < 9; ++turn) f.add(Note{.text = std::string(32 << 20, 'a')});
      },
      limits::fact_bytes);
  expect_refusal(
      [](F& f) {
        for (int turn = 0; turn < 36; ++turn) f.add(Outcome{1, 0, std::string(32 << 20, 'a')});
      },
      limits::waiting_bytes, 1536);
}

TEST_F(Damage, CountsPastTheLimitsAreRefusedQuickly) {
  const auto repeated = [](uint64_t times, const std::function<Record(Id)>& make) {
    return [=](F& f) {
      f.add_build("");
      f.add_launch();
      for (Id id = F::first_free; id < F::first_free + times; ++id) f.add(make(id));
    };
  };
  expect_refusal(repeated(5000, [](Id) { return Device(); }), limits::devices);
  expect_refusal(repeated(70'000, [](Id) { return Note(); }), limits::notes);
  expect_refusal(repeated(100, [](Id id) { return CreateSubBuffer{id, id - 1, 0, 0, 16}; }), limits::memory_depth);
  expect_refusal(
      repeated(100,
               [](Id id) {
                 return Link{id, F::context, "", std::vector(2, id == F::first_free ? F::first_program : id - 1)};
               }),
      limits::program_parts);
  expect_refusal(repeated(1, [](Id) { return SetArg{F::kernel, UINT32_MAX}; }), limits::settings);
  expect_refusal(repeated(5000,
                          [](Id id) {
                            return SetSpecConstant{F::first_program, static_cast<uint32_t>(id)};
                          }),
                 limits::settings);
  expect_refusal([](F& f) { f.add_build("", {.files = std::vector<IncludedFile>(20'000)}); }, limits::included_files);
  expect_refusal(
      [](F& f) {
        f.add(CreateBuffer{F::buffer, F::context, 0, uint64_t{1} << 40});
        f.add(Read{{F::queue}, {F::buffer, {}, 2}, {{1, uint64_t{1} << 38, 1}, true}});
      },
      limits::rows);
  expect_refusal(
      [](F& f) {
        f.add(CreateImage{F::buffer, F::context, 0, CL_MEM_OBJECT_IMAGE2D, {CL_R, CL_UNORM_INT8}, 1, {2, 1U << 24, 1}});
        f.add(Map{{F::queue}, F::first_free, {F::buffer}, {{1, 1U << 24, 1}}, CL_MAP_WRITE_INVALIDATE_REGION});
        f.add(HostStore{F::first_free, {{0, 1U << 24}}});
      },
      limits::stores);
}

TEST_F(Damage, ObjectsThatWouldFillTheMachineAreRefused) {
  forge([](F& f) {
    f.add_build("");
    f.add_launch();
    for (uint32_t index = 0; index < 100; ++index)
      f.add(SetArg{F::kernel, index, ArgKind::value, 0, 0, Bytes(limits::value_bytes.most)});
    for (Id id = F::first_free; id < 10'000; ++id) f.add(CloneKernel{id, F::kernel});
  });
  const Result result = run({"bash", "-c", "ulimit -m 204800 -v 1048576; $0 info " + trace, built("bin/clreplay")});
  EXPECT_EQ(result.status(), 2);
  EXPECT_TRUE(has(result.err, "takes more than 200.0 MiB of memory to follow, at command"));
}

TEST_F(Damage, ManyRowsWithinTheLimitsTakeLittleMemory) {
  forge([](F& f) {
    for (Id id = F::buffer; id < F::buffer + 200; ++id) {
      f.add(CreateBuffer{id, F::context, 0, 1U << 30});
      f.add(Write{{F::queue}, {id, {}, 2}, {{1, id % 2 == 0 ? limits::rows.most : 500'000, 1}, true}});
    }
    f.add_build("");
    f.add(CreateKernel{F::kernel, F::first_program, "k"});
    f.add(SetArg{F::kernel, 0, ArgKind::object, F::buffer});
    for (int turn = 0; turn < 100'000; ++turn) f.add(Launch{{F::queue}, F::kernel, 1, {}, {1, 1, 1}});
  });
  const Result result = capped({"info", trace});
  EXPECT_EQ(result.status(), 0) << result;
}

TEST_F(Damage, IncludesDeeperThanTheLimitAreAGap) {
  for (uint64_t depth = 1; depth <= limits::include_depth.most + 1; ++depth)
    write(formatted("{}.h", depth), formatted("#ifdef DEEPER\n#include \"{}.h\"\n#endif\n", depth + 1));
  const layer::Includes within = layer::find_includes({"#include <2.h>"}, "-I " + file(""));
  EXPECT_EQ(within.files.size(), limits::include_depth.most);
  EXPECT_EQ(within.limit_met, "");
  const Result recorded =
      record(program("given_source", {"#include \"1.h\"\nkernel void bump(global uint* d) {}", "-I ."}));
  EXPECT_EQ(recorded.status(), 0);
  EXPECT_TRUE(has(recorded.err, "included files may be missing, since the limit is 200 includes"));
}

TEST_F(Damage, NoPathLeadsOutOfTheScratchOrOutputFolder) {
  write("outside/kept.h", "mine");
  const std::string climb = "../../../../../../../../../../.." + file("outside");
  forge([&](F& f) {
    const Blob text = Blob::holding(bytes_of("// planted\n"));
    f.add(CreateProgram{F::first_free, F::context, ProgramForm::source, text});
    f.add_build("kernel void k(global struct { int a; }* out) {}",
                {.options = "-I " + climb + "/made -I \"" + climb + "/with space\"",
                 .headers = {{climb + "/header.h", F::first_free}, {file("outside/absolute.h"), F::first_free}},
                 .files = {{climb + "/kept.h", text}, {file("outside/new.h"), text}, {"../../up.h", text}},
                 .directory = climb + "/working"});
    f.add_launch();
    f.add(CreateKernel{F::first_free + 1, F::first_program, climb + "/kernel"});
  });
  for (const Words& command :
       {Words{"replay"}, {"dump"}, {"extract", "-o", "in/extracted"}, {"export", "-o", "in/exported"}}) {
    EXPECT_LT(clreplay(command + Words{trace, "--no-sandbox"}).status(), 2) << command[0];
  }
  std::set<std::string> names;
  for (const std::string folder : {"", "outside", "in", "tmp"}) {
    for (const auto& entry : std::filesystem::directory_iterator(file(folder))) names.insert(entry.path().filename());
  }
  EXPECT_EQ(names,
            (std::set<std::string>{".err", ".out", "exported", "extracted", "in", "kept.h", "outside", trace, "tmp"}));
  EXPECT_EQ(read_whole_file(file("outside/kept.h")), "mine");
}

}  // namespace
}  // namespace clr::test
