#pragma once

// What a check found. It is plain text and numbers, so that shards can be merged without their traces or drivers.

#include <set>

#include "replay/text/terminal.hpp"
#include "trace/types.hpp"

namespace clr {

enum class EntryStatus : unsigned char {
  passed,
  failed,
  skipped,     ///< The device lacks a feature.
  known,       ///< It failed where and as its sidecar says.
  fixed,       ///< It passed where its sidecar says that it fails.
  unverified,  ///< It ran, and nothing shows that it was right.
};

inline constexpr std::array all_statuses{EntryStatus::passed, EntryStatus::failed, EntryStatus::skipped,
                                         EntryStatus::known,  EntryStatus::fixed,  EntryStatus::unverified};

std::string_view status_name(EntryStatus status);
Tone status_tone(EntryStatus status);

struct ReportedDevice {
  std::string driver;  ///< Its name and version: "PoCL 7.1".
  std::string label;
  std::string library;
  /// Devices that share it are one device under several versions of its driver.
  std::string family;

  bool operator==(const ReportedDevice&) const = default;
};

/// The verdict of an entry that could not be judged, such as a damaged trace.
inline constexpr std::string_view error_verdict = "error";

/// One trace, with one flag set, on one device.
struct EntryResult {
  std::string trace;
  std::string flags;
  size_t device = 0;  ///< In the report's list.
  std::string description;
  EntryStatus status = EntryStatus::failed;
  std::string verdict{error_verdict};  ///< Otherwise a replay's, or empty for a skip.
  std::string reason;
  std::string details;
  std::string command;  ///< The replay that runs it again.
  std::vector<std::string> warnings;
  double seconds = 0;
  bool is_confirmed = true;    ///< It was held against a reference's values, and not against a mere recording.
  bool lacks_suspect = false;  ///< It ran on another device for want of the one that its trace is about.
  CLR_FIELDS(trace, flags, device, description, status, verdict, reason, details, command, warnings, seconds,
             is_confirmed, lacks_suspect)

  /// It fails a check, but may well be right.
  bool only_differs() const { return status == EntryStatus::failed && verdict == "different" && !is_confirmed; }

  /// The trace and its flag set.
  std::string title() const;
  /// "passed", "known (crashed)".
  std::string cell() const;
};

struct ArchiveReport {
  std::vector<ReportedDevice> devices;
  /// Those of one trace and flag set are together, in the order in which the devices were named.
  std::vector<EntryResult> results;
  std::vector<std::string> warnings;
  /// The archive's fingerprint, and the options that bear on results. Shards of one check agree in both.
  std::string archive;
  std::string options;
  uint64_t shard_count = 1;
  std::set<uint64_t> shards{1};
  /// Only in a merged report.
  std::vector<std::string> missing_shards;
  bool has_lost_connection = false;  ///< To a device, so that some entry could not be judged.

  bool is_complete() const { return missing_shards.empty() && !has_lost_connection; }
  /// Returns its place in the list, where it may be already.
  size_t add_device(const ReportedDevice& device);
  /// The driver, with a number if another device has the same one.
  std::string heading(size_t device) const;
  size_t count(EntryStatus status) const;
  int exit_status() const;
  /// "incomplete", "failed" or "passed"; and if no entry passed or failed, "known" or "skipped".
  std::string_view word() const;
  Tone tone() const { return exit_status() != 0 ? Tone::bad : word() == "passed" ? Tone::good : Tone::doubtful; }
  /// "12 passed, 1 failed, 2 known failures".
  std::string sentence() const;
};

/// A line of the matrix.
using ResultRow = std::vector<const EntryResult*>;
std::vector<ResultRow> result_rows(const ArchiveReport& report);

/// Two versions of a driver with no verdict between them, of which one is right and the other wrong.
struct VersionChange {
  const EntryResult* before;
  const EntryResult* after;
  bool breaks;

  /// Nothing says which of the two is the right one.
  bool is_unsettled() const { return before->only_differs() || after->only_differs(); }
};

std::vector<VersionChange> version_changes(const ArchiveReport& report);
/// "last good PoCL 3.1, first bad PoCL 7.1".
std::string change_text(const ArchiveReport& report, const VersionChange& change);

/// Each comes with the name of its file. Throws Error if they are not different shards of one check.
ArchiveReport merge_reports(const std::vector<std::pair<std::string, ArchiveReport>>& parts);

}  // namespace clr
