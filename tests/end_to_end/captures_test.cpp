// captures/ is the proof that old traces still open, mean what they meant, and replay.

#include <filesystem>

#include "replay/survey/survey.hpp"
#include "tests/support/harness.hpp"

namespace clr::test {
namespace {

const std::string captures_folder = SOURCE_FOLDER "/captures";

/// A line is added for a new file, and never changed: if one stops matching, it is the reader that has to be mended.
const std::map<std::string, std::string> pinned_captures{
    {"bit-slices", "c6344baab384ec88 9 1 1 a3794792876f3747 Portable Computing Language"},
    {"buffers", "77c2d5cc06f33059 12 1 1 961b9651c7d254f2 NVIDIA CUDA"},
    {"cloned-kernel", "d691d378cbafab16 14 2 1 cc4918c98f8dd7e7 Portable Computing Language"},
    {"coarse-svm", "b059ec92efd68767 18 1 1 e22ff8badfcd0904 NVIDIA CUDA"},
    {"compensated-sum", "b89c9dc6e16922ea 18 2 1 55bbea8e84a26496 NVIDIA CUDA"},
    {"compile-and-link", "6bcea028a8271ded 13 1 1 182589de51298e85 NVIDIA CUDA"},
    {"device-queue", "79a8af5f79a114ce 11 1 1 8995cd6d74ba9772 Intel(R) OpenCL"},
    {"failed-calls", "a6e24bc59646b48b 13 1 1 3dad5ef939ffae1a Portable Computing Language"},
    {"fine-svm", "1d76f7f6da4c3b49 23 3 3 d4fe1687d3d7db4c Portable Computing Language"},
    {"image-sampler", "7f120f629ee39135 13 1 1 e1d17dd25f0b3c15 NVIDIA CUDA"},
    {"keep-last", "a5a66f936f419ae2 397 39 65 f189b69978777178 Portable Computing Language"},
    {"killed", "72d003b1de850288 12 2 1 3dad5ef939ffae1a Portable Computing Language"},
    {"maps", "69c3059c55c7e6ac 20 2 3 e45bd7a4987c9070 NVIDIA CUDA"},
    {"migration", "e92fc57163c1a529 10 1 1 3dad5ef939ffae1a Portable Computing Language"},
    {"own-binary", "af8f8bfc4d9387b1 13 1 1 16888770a2d98586 NVIDIA CUDA"},
    {"pipes", "df9f68310d0ee593 14 2 1 02d39e6c0a71c67c Intel(R) OpenCL"},
    {"pocl-optimizer", "ad692dfad82de367 13 1 1 65f04a6d023b4472 Oclgrind"},
    {"pocl-regression", "87553b0bdc9fb547 13 1 1 3f160f66f0631f20 Oclgrind"},
    {"polling", "06432aae9180571b 12 1 1 3dad5ef939ffae1a Portable Computing Language"},
    {"rectangles", "c72c9ab7f488ca23 12 1 1 c10eb9b1a4d30021 NVIDIA CUDA"},
    {"rusticl-crash", "e6d4e0b12451a424 13 1 1 63ff8eb1883fa72b Portable Computing Language"},
    {"rusticl-wrong-value", "44661540e4c73763 13 1 1 1b845ac28013cd71 Portable Computing Language"},
    {"saved-crash", "b7b71381e0a0a6d6 13 1 1 98e146eaeaa0214a rusticl"},
    {"spirv", "c428a0053f4845f5 15 2 1 bc027b33f2ab4112 Portable Computing Language"},
    {"sub-buffers", "4aeea76a3c190456 10 1 1 7d46d5af788b25dd NVIDIA CUDA"},
    {"svm-pointers", "98f6600e107da2aa 14 1 2 e8f7a4a61e5e6891 Portable Computing Language"},
    {"unknown-extension", "eca24e128fdc3d64 8 0 1 dc0a4261a64a31ec Portable Computing Language"},
    {"user-event", "0cb90de6d39f60f7 13 1 1 3dad5ef939ffae1a Portable Computing Language"}};

std::vector<std::filesystem::path> capture_files() {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(captures_folder)) {
    if (entry.path().extension() == ".cltrace") files.push_back(entry.path());
  }
  return files;
}

/// The file's hash; then, as they are read today, its commands, launches and read-backs, and the hash of all its data.
std::string capture_summary(const std::string& path) {
  const OpenTrace trace(path);
  trace.file.verify();
  Bytes data;
  StepReader reader(trace.file);
  for (Step step; reader.next(step);) {
    std::vector<const Blob*> blobs = blobs_of(step.command);
    if (step.upload) blobs.push_back(&*step.upload);
    if (step.readback) blobs.push_back(&*step.readback);
    for (const Blob* blob : blobs) {
      const Bytes bytes = read_blob(*blob, trace.file);
      data.insert(data.end(), bytes.begin(), bytes.end());
    }
  }
  const Survey& survey = trace.survey;
  return formatted("{:016x} {} {} {} {:016x} {}", hash_of(bytes_of(read_whole_file(path).value())).low, survey.commands,
                   survey.launches.count, survey.readbacks, hash_of(data).low, survey.device.value().platform);
}

template <class... Kinds>
void add_kind_numbers(const std::variant<Kinds...>*, std::map<uint64_t, std::string>& kinds) {
  const auto add = [&]<class Kind>(const Kind*) {
    if constexpr (std::is_same_v<Kind, Command>) {
      add_kind_numbers(static_cast<const AnyCommand*>(nullptr), kinds);
    } else {
      kinds.emplace(Kind::record_kind, Kind::kind_name);
    }
  };
  (add(static_cast<const Kinds*>(nullptr)), ...);
}

TEST(CapturedFiles, AreNeverRecordedAgainAndHoldWhatTheyHeld) {
  uint64_t size = 0;
  for (const std::filesystem::path& path : capture_files()) {
    const auto pinned = pinned_captures.find(path.stem());
    EXPECT_EQ(capture_summary(path), pinned != pinned_captures.end() ? pinned->second : "(not pinned)") << path;
    size += std::filesystem::file_size(path);
  }
  EXPECT_EQ(capture_files().size(), pinned_captures.size());
  EXPECT_LT(size, 5'000'000U);
}

TEST(CapturedFiles, HoldEveryKindOfRecord) {
  std::map<uint64_t, std::string> absent;
  add_kind_numbers(static_cast<const Record*>(nullptr), absent);
  for (const std::filesystem::path& path : capture_files()) {
    const TraceFile trace(path);
    for (size_t block = 0; block < trace.blocks().size(); ++block) {
      const Bytes records = trace.read_block(block);
      for (ByteSpan rest = records; !rest.empty();) absent.erase(take_envelope(rest).kind);
    }
  }
  // A prefill is added on the way to the worker, after a saved run has taken its copy, so no file holds one.
  EXPECT_EQ(absent, (std::map<uint64_t, std::string>{{Prefill::record_kind, "prefill"}}));
}

class Captures : public EndToEnd {
 protected:
  /// The floor on passes keeps a wrongly skipped or unverified entry from going unnoticed.
  void expect_sound_on(const std::string& name, int least_passed) const {
    const Result result = clreplay({"check", captures_folder, "--device", driver(name), "--json", "--jobs", "2"});
    ASSERT_EQ(result.status(), 0) << result;
    EXPECT_GE(std::stoi(result["passed"]), least_passed) << result;
    EXPECT_LE(std::stoi(result["unverified"]), 2) << result;
  }
};

TEST_F(Captures, PassOnPocl) { expect_sound_on("pocl", 20); }

TEST_F(Captures, PassOnRusticl) {
  NEEDS_DRIVER("rusticl");
  expect_sound_on("rusticl", 16);
}

TEST_F(Captures, PassOnOclgrind) {
  NEEDS_DRIVER("oclgrind");
  expect_sound_on("oclgrind", 17);
}

TEST_F(Captures, ThatNeedRareFeaturesPassOnIntelsRuntime) {
  NEEDS_DRIVER("intel");
  Words arguments{"check", "--device", driver("intel"), "--json"};
  for (const char* name : {"device-queue", "pipes", "spirv"})
    arguments.push_back(formatted("{}/{}.cltrace", captures_folder, name));
  const Result result = clreplay(arguments);
  EXPECT_EQ(result["passed"], "3") << result;
}

TEST_F(Captures, ShowTheRegressionBetweenTwoVersionsOfPocl) {
  NEEDS_DRIVER("pocl7");
  const Result result = clreplay({"check", captures_folder + "/pocl-regression.cltrace", "--device", driver("pocl"),
                                  "--device", driver("pocl7"), "--json"});
  if (!result["devices.0.driver"].starts_with("PoCL 3.1") || result["devices.1.driver"] != "PoCL 7.1")
    GTEST_SKIP() << "these are not PoCL 3.1 and 7.1" << result;
  EXPECT_EQ(result["regressions.#"], "1") << result;
  EXPECT_EQ(result["regressions.0.last_good"], result["devices.0.driver"]);
  EXPECT_EQ(result["regressions.0.first_bad"], "PoCL 7.1");
  EXPECT_EQ(result["results.1.status"], "known");
}

}  // namespace
}  // namespace clr::test
