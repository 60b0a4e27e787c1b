#pragma once

// What a trace holds, for `info`: for its owner, and for whoever they are about to send it to.

#include <set>

#include "replay/source/source_files.hpp"

namespace clr {

/// A source, module or binary, however many programs were made of it; or the result of a link.
struct InventoryProgram {
  Id id = 0;  ///< Of the first.
  std::string form;
  std::string file;  ///< What `extract` calls it.
  uint64_t bytes = 0;
  uint64_t lines = 0;
  uint64_t builds = 0;
  uint64_t failed_builds = 0;
  std::vector<std::string> options;  ///< Each different set once.
  std::vector<Id> inputs;
};

struct InventoryKernel {
  std::string name;
  Id program = 0;
  uint64_t launches = 0;
};

struct TraceInventory {
  std::vector<InventoryProgram> programs;
  std::vector<InventoryKernel> kernels;  ///< The most launched first.
  uint64_t uploaded_bytes = 0;
  uint64_t read_back_bytes = 0;
  uint64_t distinct_bytes = 0;  ///< Of those two, with each repeated chunk counted once.
  uint64_t included_bytes = 0;
  std::set<std::string> included_files;
  std::set<std::string> folders;  ///< Working directories, and those that build options name.
  uint64_t build_logs = 0;
  uint64_t printed_bytes = 0;
};

/// Reads the records and the programs' sources, and no other bulk data.
TraceInventory take_inventory(const TraceFile& trace);

/// Sections to follow info_text(). Long lists are cut unless `in_full`.
std::string inventory_text(const TraceInventory& inventory, uint64_t file_size, bool in_full);
/// The JSON object with the inventory's keys added.
std::string with_inventory(const std::string& json, const TraceInventory& inventory, uint64_t file_size);

}  // namespace clr
