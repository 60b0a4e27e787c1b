// One run of a checked kernel, and what it has seen.
#pragma once

#include "replay/trials/checked_kernel.hpp"
#include "replay/trials/layout.hpp"

namespace clr {

/// A launch that is being checked.
struct Subject {
  Subject(CheckedKernel& checked, Work work)
      : kernel(&checked), launch(std::move(work)), layout(checked.code(), launch) {}

  CheckedKernel* kernel;
  Work launch;
  Layout layout;
  /// Zeros if the driver chooses, and the kernel cannot tell.
  Size3 local = launch.step.as<Launch>()->local;
  std::vector<Size3> slice;            ///< The ids of the only groups that run, or none for all.
  std::map<uint32_t, uint32_t> marks;  ///< By site.
  std::vector<uint32_t> focus;         ///< As a variant has it.

  const Instrumented& code() const { return kernel->code(); }
  const Launch& grid() const { return *launch.step.as<Launch>(); }
  uint64_t groups() const;
  uint64_t cells() const { return layout.global_cells + groups() * layout.group_cells; }
  /// With the shadow that this launch needs, if it checks races.
  Variant variant(Variant checks) const;
};

struct Trial {
  Variant variant;
  uint32_t level = clr_no_races;
  Range cells;  ///< Those that have a shadow in this run.
  /// What the sites in `varied` give for a value that is unspecified.
  uint8_t fill = 0;
  Range varied;
  uint32_t latitude = 0;   ///< The kinds that those sites take, with `fill` for a seed.
  uint32_t direction = 0;  ///< Which way a group goes where it disagrees: 0 or 1.
  uint32_t kept_site = clr_every_site;
  uint32_t log_room = 1024;  ///< In records.
  std::vector<ClrRecord> watches;
  std::set<uint32_t> followed_objects;
};

/// How often something happened at a site, and the record of the lowest work-item to which it did.
struct Tally {
  uint32_t slot = clr_slot_fault;
  uint64_t count = 0;
  ClrRecord record{};
};

struct Sighting {
  uint32_t flags = 0;
  /// Of all that the launch can write. The last word does not depend on the order of the values.
  std::array<uint32_t, 3> digest{};
  Size3 local{};
  std::vector<Tally> tallies;
  std::vector<ClrRecord> records;  ///< Of a run that watches, or writes a history.
  uint64_t records_wanted = 0;     ///< More than there are, if the log had no room.
  double seconds = 0;              ///< Of the kernel, if the bench times its commands.
};

inline uint64_t number_in(const unsigned (&pair)[2]) { return pair[0] | uint64_t{pair[1]} << 32; }

/// The bytes that a trial needs for its log, and the contents of its input.
uint64_t log_size(const Subject& subject, const Trial& trial);
Bytes input_of(const Subject& subject, const Trial& trial);
/// Records that name no site of the kernel, as a miscompiled probe could write them, are left out. `sites` is zero for
/// a log without details.
Sighting read_log(ByteSpan log, size_t sites, uint32_t level);
/// `local` is the size of the groups in the run that wrote the record.
WorkItem item_of(const ClrRecord& record, const Launch& launch, const Size3& local);

}  // namespace clr
