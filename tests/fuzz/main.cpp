// libFuzzer's entry points. FUZZ_TARGET names the target. With FUZZ_SEEDS, the traces in the arguments only become
// seeds for "records" in that folder.

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "replay/os/process.hpp"
#include "tests/fuzz/targets.hpp"
#include "trace/codec.hpp"
#include "trace/error.hpp"
#include "trace/trace_file.hpp"

namespace {

/// Without the long texts, on which most mutations would be wasted.
std::string seed_records(const clr::TraceFile& trace) {
  using namespace clr;
  std::string seed;
  Decoder decoder;
  Encoder encoder;
  for (size_t block = 0; block < trace.blocks().size(); ++block) {
    const Bytes records = trace.read_block(block);
    for (ByteSpan rest = records; !rest.empty();) {
      Record record = decoder.decode(rest);
      if (auto* device = std::get_if<Device>(&record)) *device = {device->id};
      auto* program = std::get_if<CreateProgram>(std::get_if<Command>(&record));
      if (program != nullptr) program->content = Blob::holding(bytes_of("k"));
      const auto* payload = std::get_if<Payload>(&record);
      if (payload == nullptr || payload->data.size <= 1024) seed += chars_of(encoder.encode(record));
    }
  }
  return seed;
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const std::filesystem::path seeds = clr::environment_variable("FUZZ_SEEDS");
  if (seeds.empty()) return 0;
  for (const char* path : std::span(*arguments + 1, *count - 1)) {
    const std::string records = seed_records(clr::TraceFile(path));
    for (char reader = 0; reader < static_cast<char>(clr::fuzz::readers_of_records); ++reader)
      clr::write_whole_file(seeds / std::filesystem::path(path).stem() += std::to_string(reader), reader + records);
  }
  std::exit(0);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const clr::fuzz::Target target = clr::fuzz::targets.at(clr::environment_variable("FUZZ_TARGET"));
  try {
    target({data, size});
  } catch (const clr::Error&) {
    return 0;
  }
  return 0;
}
