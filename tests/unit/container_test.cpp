#include <gtest/gtest.h>

#include <random>

#include "replay/run/scratch.hpp"
#include "trace/error.hpp"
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
    if (sealed) writer.seal(true);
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
  writer.seal(true);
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
  writer.seal(true);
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
