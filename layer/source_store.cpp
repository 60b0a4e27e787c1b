#include "layer/source_store.hpp"

#include <cstring>
#include <map>
#include <optional>

#include "layer/intercept.hpp"
#include "layer/per_process.hpp"
#include "trace/codec.hpp"
#include "trace/os/file.hpp"
#include "trace/os/path.hpp"
#include "trace/recording_contract.hpp"
#include "trace/text.hpp"

namespace clr::layer {
namespace {

namespace fs = std::filesystem;

// An entry is a file with the hash of the rest, and then the records of a recipe.
constexpr std::string_view extension = ".clsource";
constexpr uint64_t most_stored_bytes = uint64_t{128} << 20;
constexpr uint64_t largest_entry = most_stored_bytes / 8;

struct Store {
  std::optional<std::string> folder = contract::source_store();
  /// It starts so that a process trims the store when it first adds to it.
  std::atomic<uint64_t> added_since_trim{largest_entry};
};

/// Another compiler, or other settings, could have built other code than a replay of the source would.
std::string entry_path(const std::string& folder, cl_device_id device, ByteSpan binary) {
  const InfoQuery query = query_of(next.clGetDeviceInfo, device);
  const Hash content = hash_of(binary);
  std::string identity = formatted("{:x} {:x}\n{}\n{}", content.high, content.low, query_text(query, CL_DEVICE_NAME),
                                   query_text(query, CL_DRIVER_VERSION));
  for (const Variable& setting : describe_origin("").environment)
    identity += formatted("\n{}={}", setting.name, setting.value);
  const Hash name = hash_of(bytes_of(identity));
  return formatted("{}/{:016x}{:016x}{}", folder, name.high, name.low, extension);
}

/// Removes the entries that have gone unused for longest.
void trim(const std::string& folder) {
  std::multimap<fs::file_time_type, fs::directory_entry, std::greater<>> newest_first;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_of(folder))) {
    if (entry.path().extension() == extension) newest_first.emplace(entry.last_write_time(error), entry);
  }
  uint64_t total = 0;
  for (const auto& [time, entry] : newest_first) {
    const uint64_t size = entry.file_size(error);
    total += error ? 0 : size;
    if (total > most_stored_bytes) fs::remove(entry.path(), error);
  }
}

Bytes encoded(const Recipe& recipe) {
  Bytes entry(sizeof(Hash));
  Encoder encoder;
  for (const Command& command : recipe) {
    const ByteSpan record = encoder.encode_command(command);
    entry.insert(entry.end(), record.begin(), record.end());
  }
  const Hash checksum = hash_of(ByteSpan(entry).subspan(sizeof(Hash)));
  std::memcpy(entry.data(), &checksum, sizeof checksum);
  return entry;
}

/// Empty if the entry is damaged, or from a later version.
Recipe decoded(ByteSpan entry) try {
  if (entry.size() < sizeof(Hash)) return {};
  ByteSpan records = entry.subspan(sizeof(Hash));
  if (const Hash checksum = hash_of(records); std::memcmp(entry.data(), &checksum, sizeof checksum) != 0) return {};
  Recipe recipe;
  for (Decoder decoder; !records.empty();) decoder.decode_command(records, recipe.emplace_back());
  return is_well_formed(recipe) ? recipe : Recipe();
} catch (const std::exception&) {
  return {};
}

}  // namespace

void remember_source(cl_device_id device, ByteSpan binary, const Recipe& recipe) try {
  auto& store = per_process<Store>();
  if (!store.folder || recipe.empty()) return;
  const Bytes entry = encoded(recipe);
  if (entry.size() > largest_entry) return;
  fs::create_directories(path_of(*store.folder));
  // Sources that differ may give one binary, and the latest is the one that the user has.
  const std::string path = entry_path(*store.folder, device, binary);
  remove_file(path);
  if (auto file = File::claim_with(path, entry); file && file->size() == 0) file->write_at(0, entry);
  if ((store.added_since_trim += entry.size()) < largest_entry) return;
  store.added_since_trim = 0;
  trim(*store.folder);
} catch (const std::exception&) {
  // A later recording will say that it lacks the source.
}

Recipe recall_source(cl_device_id device, ByteSpan binary) try {
  const auto& store = per_process<Store>();
  if (!store.folder) return {};
  const std::string path = entry_path(*store.folder, device, binary);
  const std::optional<std::string> entry = read_whole_file(path);
  if (!entry) return {};
  std::error_code ignored;
  fs::last_write_time(path_of(path), fs::file_time_type::clock::now(), ignored);
  return decoded(bytes_of(*entry));
} catch (const std::exception&) {
  return {};
}

}  // namespace clr::layer
