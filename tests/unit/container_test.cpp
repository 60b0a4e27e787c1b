#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <random>
#include <thread>

#include "replay/os/scratch.hpp"
#include "replay/survey/skim.hpp"
#include "trace/error.hpp"
#include "trace/index.hpp"
#include "trace/number_arguments.hpp"
#include "trace/packing.hpp"
#include "trace/planes.hpp"
#include "trace/record_differences.hpp"
#include "trace/step_reader.hpp"
#include "trace/writer.hpp"

namespace clr {
namespace {

Bytes noise(size_t size) {
  std::mt19937 random(static_cast<unsigned>(size));
  Bytes bytes(size);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random());
  return bytes;
}

std::vector<Step> steps_of(const TraceFile& trace) {
  std::vector<Step> steps;
  StepReader reader(trace);
  for (Step step; reader.next(step);) steps.push_back(step);
  return steps;
}

/// Everything that a reader can get out of a trace.
Bytes content_of(const std::string& path) {
  const TraceFile trace(path);
  trace.verify();
  Bytes all;
  Encoder encoder;
  for (const Step& step : steps_of(trace)) {
    for (const Record& record : records_of(step)) {
      const ByteSpan bytes = encoder.encode(record);
      all.insert(all.end(), bytes.begin(), bytes.end());
    }
    if (step.upload) read_blob(*step.upload, trace);
  }
  return all;
}

class Container : public ::testing::Test {
 protected:
  Blob store(const Bytes& bytes) { return writer.store({bytes.data(), bytes.size()}); }

  ScratchFolder folder;
  std::string path = folder.file("t.cltrace");
  Writer writer{File::claim(path).value()};
};

TEST_F(Container, DataOfEverySizeComesBack) {
  std::vector<Bytes> all;
  for (const size_t size : {0UL, 1UL, largest_inline_blob, largest_inline_blob + 1, chunk_size, 9 * chunk_size + 3}) {
    Bytes counting(size);
    for (size_t at = 0; at < size; ++at) counting[at] = static_cast<uint8_t>((at / 4) >> (at % 4 * 8));
    for (const Bytes& bytes : {noise(size), counting}) {
      writer.append(Payload{writer.append(Write{}), PayloadRole::upload, store(all.emplace_back(bytes))});
    }
  }
  for (const bool sealed : {false, true}) {
    if (sealed) writer.seal(Ending::complete);
    const TraceFile trace(path);
    EXPECT_EQ(trace.ending(), sealed ? Ending::complete : Ending::interrupted);
    const std::vector<Step> steps = steps_of(trace);
    ASSERT_EQ(steps.size(), all.size());
    for (size_t index = 0; index < all.size(); ++index)
      EXPECT_EQ(read_blob(steps[index].upload.value_or(Blob()), trace), all[index]);
  }
}

TEST_F(Container, LastAnnotationWinsHoweverLate) {
  writer.append(Write{});
  writer.append(Payload{1, PayloadRole::provisional_upload, store({1})});
  for (uint8_t round = 2; round <= 3; ++round) {
    for (Id id = 0; id < 100'000; ++id) writer.append(Flush{id});
    writer.append(Payload{1, PayloadRole::upload, store({round})});
  }
  const TraceFile trace(path);
  ASSERT_GT(trace.blocks().size(), 3U);
  const std::vector<Step> steps = steps_of(trace);
  ASSERT_EQ(steps.size(), 200'001U);
  EXPECT_EQ(steps[0].upload, Blob::holding(Bytes{3}));
  EXPECT_FALSE(steps[0].upload_is_provisional);
  EXPECT_EQ(steps.back().number, 200'001U);
}

TEST_F(Container, RecordLargerThanTheJournalAndWritingAfterSealing) {
  writer.append(Flush{1});
  writer.append(Wait{std::vector<Id>(journal_size, 300)});
  writer.seal(Ending::complete);
  writer.append(Flush{2});
  const TraceFile trace(path);
  const std::vector<Step> steps = steps_of(trace);
  ASSERT_EQ(steps.size(), 3U);
  EXPECT_EQ(steps[1].as<Wait>()->events.size(), journal_size);
  EXPECT_EQ(trace.ending(), Ending::interrupted);
}

TEST_F(Container, AwaitIsFoldedOnlyIntoTheCallThatItFollows) {
  writer.append(Await{writer.append(Read{.on = {.blocking = true}})});
  const CommandNumber overtaken = writer.append(Read{.on = {.blocking = true}});
  writer.append(SetUserEvent{});
  writer.append(Await{overtaken});
  const std::vector<Step> steps = steps_of(TraceFile(path));
  ASSERT_EQ(steps.size(), 4U);
  EXPECT_TRUE(steps[0].returned);
  EXPECT_FALSE(steps[1].returned);
  EXPECT_EQ(steps[3].as<Await>()->command, 2U);
}

TEST_F(Container, NoFlippedBitOrCutGoesUnnoticed) {
  writer.append(Payload{writer.append(Write{}), PayloadRole::upload, store(Bytes(5000, 7))});
  writer.append(FailedCall{"clFinish", -36});
  writer.seal(Ending::complete);
  const std::string whole = read_whole_file(path).value_or("");
  const Bytes content = content_of(path);
  const std::string other = folder.file("other.cltrace");
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string flipped = whole;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << at % 8));
    write_whole_file(other, flipped);
    EXPECT_THROW(content_of(other), Error) << at;
    if (at < sizeof(FileHeader)) continue;
    write_whole_file(other, whole.substr(0, at));
    EXPECT_EQ(TraceFile(other).ending(), Ending::truncated) << at;
    const Bytes part = content_of(other);
    EXPECT_TRUE(part.empty() || part == content) << at;
  }
}

void append_argument(Writer& writer, const ShortArgument& argument) {
  std::array<uint8_t, ShortArgument::longest_record> record{};
  writer.append_arguments({{record.data(), argument.put(record.data())}, 1});
}

TEST_F(Container, LoopsAndSmoothFieldsAreSmall) {
  constexpr uint32_t turns = 50'000;
  for (uint32_t turn = 0; turn < turns; ++turn) {
    append_argument(writer, {.kernel = 7, .index = 1, .value = raw_bytes(turn)});
    writer.append_command(Launch{{3, {}, 100 + turn}, 7, 1, {}, {64}});
  }
  writer.seal(Ending::complete);
  const uint64_t loop_size = std::filesystem::file_size(path);
  EXPECT_LT(loop_size, turns / 4);
  std::vector<float> field(chunk_size);
  for (size_t at = 0; at < field.size(); ++at) {
    const auto x = static_cast<double>(at);
    field[at] = static_cast<float>(std::sin(0.001 * x) + 0.5 * std::sin(0.0137 * x));
  }
  const Bytes bytes = copy_bytes(field.data(), field.size() * sizeof(float));
  const Blob blob = store(bytes);
  writer.seal(Ending::complete);
  EXPECT_LT(std::filesystem::file_size(path) - loop_size, bytes.size() / 2);
  const TraceFile trace(path);
  EXPECT_EQ(read_blob(blob, trace), bytes);
  const std::vector<Step> steps = steps_of(trace);
  ASSERT_EQ(steps.size(), 2 * turns);
  for (uint32_t turn = 0; turn < turns; ++turn) {
    ASSERT_EQ(steps[2 * turn].as<SetArg>()->value, copy_bytes(&turn, sizeof turn));
    ASSERT_EQ(steps[2 * turn + 1].as<Launch>()->on.event, 100 + turn);
  }
}

TEST_F(Container, ShortArgumentsAreThoseOfTheEncoder) {
  Bytes expected;
  Encoder encoder;
  for (size_t size = 0; size < 140; ++size) {
    const uint64_t wide = UINT64_MAX >> size % 64;
    SetArg argument{wide, static_cast<uint32_t>(wide), ArgKind::object, wide, wide};
    argument.value = noise(size % (ShortArgument::longest_value + 1));
    append_argument(writer, {wide, argument.index, argument.kind, wide, wide, argument.value});
    const ByteSpan bytes = encoder.encode(argument);
    SetArg read_back;
    ShortArgument::read(bytes, read_back);
    EXPECT_TRUE(read_back.fields() == argument.fields());
    expected.insert(expected.end(), bytes.begin(), bytes.end());
  }
  EXPECT_LT(content_of(path).size(), expected.size()) << "no checksum covers the last ones yet";
  EXPECT_EQ(writer.append(Flush{1}), 141U);
  const ByteSpan flush = encoder.encode(Flush{1});
  expected.insert(expected.end(), flush.begin(), flush.end());
  EXPECT_EQ(content_of(path), expected);
}

TEST(Codec, NumbersOfOneKernelAreThoseOfTheEncoder) {
  Encoder encoder;
  for (uint32_t index = 0; NumberArguments::fits(index, 0); ++index) {
    const SetArg argument{
        .kernel = UINT64_MAX >> index % 64, .index = index, .value = noise(index % (ShortArgument::longest_value + 1))};
    Bytes record(ShortArgument::longest_record, 0xff);
    record.resize(NumberArguments(argument.kernel).put(record.data(), index, argument.value));
    const ByteSpan expected = encoder.encode(argument);
    EXPECT_EQ(record, Bytes(expected.begin(), expected.end())) << index;
  }
}

TEST_F(Container, ChunksAreFoundThroughEveryIndex) {
  std::vector<Hash> names;
  for (uint32_t number = 0; number < 10'000; ++number) names.push_back(writer.store_chunk(raw_bytes(number)));
  for (const bool sealed : {false, true}) {
    if (sealed) writer.seal(Ending::complete);
    const TraceFile trace(path);
    trace.verify();
    Bytes bytes;
    for (uint32_t number = 0; number < names.size(); number += 7) {
      ASSERT_TRUE(trace.read_chunk(names[number], bytes));
      ASSERT_EQ(bytes, copy_bytes(&number, sizeof number));
    }
    EXPECT_FALSE(trace.read_chunk({names[0].low, names[0].high + 1}, bytes));
  }
}

TEST_F(Container, ThreadsShareTheWriterAndEqualDataIsStoredOnce) {
  const Bytes common = noise(16 * chunk_size);
  const auto own = [](Id thread) { return noise(3 * chunk_size + thread); };
  {
    std::vector<std::jthread> threads;
    for (Id thread = 1; thread <= 8; ++thread) {
      threads.emplace_back([&, thread] {
        for (const Bytes& bytes : {common, own(thread)}) {
          for (int call = 0; call < 5000; ++call) writer.append(Flush{thread});
          writer.append(Payload{writer.append(Write{{thread}}), PayloadRole::upload, store(bytes)});
        }
      });
    }
  }
  writer.seal(Ending::complete);
  const TraceFile trace(path);
  trace.verify();
  EXPECT_LT(trace.size(), (16 + 8 * 3 + 1) * chunk_size);
  const std::vector<Step> steps = steps_of(trace);
  EXPECT_EQ(steps.size(), 8U * 2 * 5001);
  for (const Step& step : steps) {
    if (step.as<Write>() == nullptr) continue;
    const Bytes bytes = read_blob(step.upload.value_or(Blob()), trace);
    EXPECT_TRUE(bytes == common || bytes == own(step.as<Write>()->on.queue));
  }
}

TEST_F(Container, FrameOfASkippableKindIsPassedOver) {
  FrameBatch frames;
  frames.add(static_cast<FrameKind>(200), noise(100));
  frames.add(FrameKind::records, Bytes{72, 1, 9}, {1});
  Bytes entries;
  for (const FrameHeader& header : frames.headers()) put_index_entry(entries, IndexEntry::of(header));
  FileHeader header{.ended = 1, .index_offset = sizeof(FileHeader) + frames.bytes().size()};
  header.checksum = header_checksum(header);
  frames.add(FrameKind::index, entries);
  const std::string other = folder.file("other.cltrace");
  write_whole_file(other, std::string(chars_of(raw_bytes(header))).append(chars_of(frames.bytes())));
  EXPECT_EQ(content_of(other), (Bytes{72, 1, 9}));
}

TEST_F(Container, SkimmingAgreesWithTheSurvey) {
  writer.append(Device{.id = 1, .name = "idle"});
  writer.append(Device{.id = 2, .name = "busy"});
  writer.append(Note{NoteKind::warning, "mind this"});
  writer.append(CreateContext{3, {1, 2}});
  writer.append(CreateQueue{4, 3, 2});
  writer.append(CreateBuffer{5, 3, 0, 1});
  writer.append(CreateProgram{6, 3});
  writer.append(Outcome{writer.append(Build{6})});
  writer.append(CreateKernel{7, 6, "k"});
  for (int turn = 0; turn < 40'000; ++turn) writer.append_command(Launch{{4}, 7, 1, {}, {1}});
  const CommandNumber read = writer.append(Read{{4}, {5}, Shape::linear(1)});
  for (const size_t warnings : {2, 1}) {
    if (warnings == 1) writer.append(Payload{read, PayloadRole::readback, store({1})});
    writer.seal(Ending::complete);
    const TraceFile trace(path);
    const auto summary = [](const Survey& survey) {
      return std::tuple(survey.builds, survey.launches.count, survey.readbacks, survey.warnings,
                        survey.device.value_or(Device()).name);
    };
    EXPECT_EQ(summary(skim_trace(trace)), summary(survey_trace(trace)));
    EXPECT_EQ(skim_trace(trace).warnings.size(), warnings);
  }
}

TEST(ShortArguments, OnlyALaterValueOfTheSameArgumentHidesOne) {
  const std::vector<std::pair<Id, uint32_t>> set{{1, 0}, {1, 0}, {1, 0}, {1, 1}, {2, 1}, {200, 0}, {200, 1}, {1, 0}};
  Bytes records;
  uint8_t value = 0;
  for (const auto& [kernel, index] : set) {
    std::array<uint8_t, ShortArgument::longest_record> record{};
    const ShortArgument argument{.kernel = kernel, .index = index, .value = {&value, 1}};
    std::copy_n(record.begin(), argument.put(record.data()), std::back_inserter(records));
    ++value;
  }
  Bytes values;
  for (ByteSpan rest = records; !rest.empty();) values.push_back(ShortArgument::take_last_alike(rest).back());
  EXPECT_EQ(values, (Bytes{2, 3, 4, 5, 6, 7}));
}

TEST(Filters, PlanesAreAsDocumentedAndComeBack) {
  Bytes planes(1000);
  Bytes scratch(1000);
  split_into_planes({2, 2}, Bytes{1, 10, 3, 10, 6, 10, 77}, planes.data(), scratch.data());
  EXPECT_EQ(Bytes(planes.begin(), planes.begin() + 7), (Bytes{1, 1, 1, 10, 246, 0, 77}));
  for (const size_t size : {0, 1, 17, 33, 1000}) {
    for (uint8_t stride = 1; stride <= 16; stride *= 2) {
      for (uint8_t order = 0; order <= 2; ++order) {
        Bytes restored(size);
        split_into_planes({stride, order}, noise(size), planes.data(), scratch.data());
        join_planes({stride, order}, ByteSpan(planes).first(size), restored.data());
        EXPECT_EQ(restored, noise(size));
      }
    }
  }
}

TEST(Filters, RecordDifferencesAreAsDocumentedAndComeBack) {
  const auto filtered = [](auto filter, Bytes from) {
    const size_t size = from.size();
    from.resize(size + record_padding);
    Bytes to(from.size());
    filter(ByteSpan(from).first(size), to.data());
    to.resize(size);
    return to;
  };
  EXPECT_EQ(filtered(subtract_records, {42, 3, 7, 1, 5, 42, 3, 7, 2, 9, 13, 1, 8, 42, 3, 7, 1, 6, 13, 1, 7}),
            (Bytes{42, 3, 7, 1, 5, 42, 3, 7, 2, 9, 13, 1, 8, 42, 3, 7, 1, 1, 13, 1, 255}));
  Bytes records;
  std::mt19937 random;
  for (int count = 0; count < 5000; ++count) {
    records.push_back(random() % 2 == 0 ? 42 : 56);
    records.push_back(static_cast<uint8_t>(random() % 60));
    for (int left = records.back(); left > 0; --left) records.push_back(static_cast<uint8_t>(random() % 200 + 56));
  }
  EXPECT_EQ(filtered(add_records, filtered(subtract_records, records)), records);
  EXPECT_THROW(filtered(add_records, {42, 3, 7}), Error);
}

TEST(Codec, BytesAreAsDocumented) {
  Encoder encoder;
  const ByteSpan bytes = encoder.encode(FailedCall{"ab", -65});
  EXPECT_EQ(Bytes(bytes.begin(), bytes.end()), (Bytes{80, 5, 2, 'a', 'b', 0x81, 0x01}));
}

TEST(Codec, OlderRecordKeepsDefaultsAndNewerOneIsRefused) {
  const auto decode = [](const Bytes& bytes) {
    ByteSpan rest = bytes;
    return Decoder().decode(rest);
  };
  EXPECT_EQ(std::get<Finish>(std::get<Command>(decode({73, 1, 9}))).queue, 9U);
  EXPECT_THROW(decode({73, 3, 9, 0, 0}), Error);
  EXPECT_THROW(decode({127, 0}), Error);
  // A list that claims 2^56 entries.
  EXPECT_THROW(decode({74, 9, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x01}), Error);
}

}  // namespace
}  // namespace clr
