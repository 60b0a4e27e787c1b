#include <gtest/gtest.h>

#include <filesystem>
#include <random>
#include <thread>

#include "replay/os/scratch.hpp"
#include "trace/frame_file.hpp"
#include "trace/step_reader.hpp"
#include "trace/writer.hpp"

namespace clr {
namespace {

/// Every third is noise. The others compress, but not quickly.
Bytes data_of(Id number) {
  std::mt19937 random(static_cast<unsigned>(number));
  std::vector<uint32_t> words(2 * chunk_size / sizeof(uint32_t));
  for (uint32_t& word : words) word = static_cast<uint32_t>(number % 3 == 0 ? random() : random() % 16 * 17);
  return copy_bytes(words.data(), words.size() * sizeof(uint32_t));
}

void upload(Writer& writer, Id number) {
  const Bytes bytes = data_of(number);
  Blob blob = writer.store({bytes.data(), bytes.size()});
  writer.append(Payload{writer.append(Write{{number}}), PayloadRole::upload, std::move(blob)});
}

/// Checks the data of each upload that the trace holds.
size_t count_uploads(const std::string& path) {
  const TraceFile trace(path);
  trace.verify();
  size_t count = 0;
  StepReader reader(trace);
  for (Step step; reader.next(step);) {
    if (!step.upload) continue;
    ++count;
    EXPECT_TRUE(read_blob(*step.upload, trace) == data_of(step.as<Write>()->on.queue));
  }
  return count;
}

class Spool : public ::testing::Test {
 protected:
  ScratchFolder folder;
  std::string path = folder.file("t.cltrace");
};

TEST_F(Spool, FileIsWholeAfterEveryMove) {
  FrameFile file({std::make_shared<File>(File::claim(path).value())});
  Encoder encoder;
  std::vector<FrameBatch> pieces(4);
  for (Id number = 1; number <= pieces.size(); ++number) {
    FrameBatch& batch = pieces[number - 1];
    const Bytes bytes = data_of(number);
    const auto keep = [&](size_t, ByteSpan chunk) { return batch.add_unpacked(FrameKind::chunk, chunk); };
    const Blob blob = make_blob({bytes.data(), bytes.size()}, keep);
    Bytes records;
    for (const Record& record : {Record(Write{{number}}), Record(Payload{number, PayloadRole::upload, blob})})
      std::ranges::copy(encoder.encode(record), std::back_inserter(records));
    batch.add(FrameKind::records, records, {1, 0, 2}, number);
    file.make_room(batch, FrameFile::Lane::spool);
    file.write(batch, FrameFile::Lane::spool);
    EXPECT_EQ(count_uploads(path), number);
  }
  for (const FrameBatch& piece : pieces) {
    FrameBatch packed;
    ByteSpan rest = piece.bytes();
    for (const FrameHeader& header : piece.headers())
      packed.add_packed(header, take_bytes(rest, header.size_in_file()).subspan(sizeof header));
    file.unspool({&packed, 1}, piece.bytes().size());
    EXPECT_EQ(count_uploads(path), pieces.size());
  }
  file.seal(Ending::complete);
  EXPECT_EQ(count_uploads(path), pieces.size());
  EXPECT_LT(std::filesystem::file_size(path), 4 * chunk_size);
}

TEST_F(Spool, DeferredTraceEndsAsSmallAndSurvivesCuts) {
  const auto size_with = [&](Effort effort) {
    std::filesystem::remove(path);
    Writer writer(File::claim(path).value(), effort);
    for (Id number = 1; number <= 24; ++number) upload(writer, number);
    const uint64_t while_open = std::filesystem::file_size(path);
    writer.seal(Ending::complete);
    return std::pair(std::filesystem::file_size(path), while_open);
  };
  const auto usual = size_with(Effort::usual);
  const auto deferred = size_with(Effort::deferred);
  EXPECT_GT(deferred.second, usual.second + FrameFile::largest_move) << "a spool was used";
  EXPECT_LT(deferred.first, usual.first + usual.first / 100);
  EXPECT_EQ(count_uploads(path), 24U);
  for (const uint64_t quarters : {3, 2}) {
    std::filesystem::resize_file(path, deferred.first / 4 * quarters);
    EXPECT_GE(count_uploads(path), 4 * quarters);
  }
}

TEST_F(Spool, ThreadsLoseNothingWhenTheWriterIsDropped) {
  {
    Writer writer(File::claim(path).value(), Effort::deferred);
    std::vector<std::jthread> threads;
    for (Id first = 100; first <= 400; first += 100) {
      threads.emplace_back([&, first] {
        for (Id number = first; number < first + 12; ++number) upload(writer, number);
      });
    }
  }
  EXPECT_EQ(count_uploads(path), 48U);
}

/// Each of its parts has room for a spool of about 4 MiB.
constexpr uint64_t flight_size = 42U << 20;

TEST_F(Spool, PartHoldsAsMuchAsWithoutOne) {
  const auto uploads_that_fit = [&](Effort effort) {
    std::filesystem::remove(path);
    size_t count = 0;
    try {
      for (Writer writer(File::claim(path).value(), flight_size, effort);; ++count) upload(writer, count + 1);
    } catch (const PartIsFull&) {
      EXPECT_LE(std::filesystem::file_size(path), flight_size / 2);
      EXPECT_EQ(count_uploads(path), count);
    }
    return count;
  };
  const size_t usual = uploads_that_fit(Effort::usual);
  EXPECT_GT(usual * data_of(1).size(), flight_size);
  EXPECT_GE(uploads_that_fit(Effort::deferred), usual - usual / 20);
}

TEST_F(Spool, PartIsContinuedWithItsSpoolInPlace) {
  auto writer = std::make_unique<Writer>(File::claim(path).value(), flight_size, Effort::deferred);
  constexpr Id uploads_in_a_part = 16;
  size_t open_parts = 0;
  for (Id part = 1; part <= 5; ++part) {
    writer->append(WindowStart{.part = part, .continues = part > 1});
    for (Id number = 0; number < uploads_in_a_part; ++number) upload(*writer, part * 100 + number);
    writer->end_part();
    EXPECT_EQ(count_uploads(path), std::min<Id>(part, 2) * uploads_in_a_part);
    const File file = File::open_to_read(path);
    if (TracePart(file, part % 2 == 1 ? 0 : flight_size / 2).header().journal_offset != 0) ++open_parts;
    writer = writer->start_other_part();
  }
  EXPECT_GT(open_parts, 0U);
  EXPECT_LE(std::filesystem::file_size(path), flight_size);
}

}  // namespace
}  // namespace clr
