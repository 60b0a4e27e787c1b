#pragma once

#include "replay/export/expectations.hpp"
#include "replay/export/order.hpp"
#include "replay/export/script.hpp"
#include "replay/state/each_command.hpp"
#include "trace/opencl.hpp"

namespace clr::repro {

/// What the report needs to know of the program that was written.
struct Inventory {
  struct Unit {
    std::string file;  ///< Empty for a link.
    std::string options;
    bool operator==(const Unit&) const = default;
  };
  std::vector<Unit> builds;
  Words kernels;  ///< Those that are launched.
  uint64_t launches = 0;
  uint64_t compared = 0;  ///< Read-backs.
};

/// Turns steps into statements, whatever the language. Each command is issued as the kind of call that it was, on the
/// one device that the program's user picks.
class Translator {
 public:
  Translator(const OpenTrace& trace, const CompareOptions& options, Script& script, Remarks& remarks)
      : trace_(trace), options_(options), script_(script), remarks_(remarks) {}

  /// Throws Error at what the language cannot express.
  Inventory write(const Expectations& expectations);

 private:
  enum class Direction : uint8_t { to_device, to_host };
  /// The allocations that a word of data is taken to point into.
  enum class Targets : uint8_t { live, freed_too };

  struct Object {
    std::string name;
    std::string_view kind;  ///< As in clReleaseKIND; empty for an allocation.
    Id context = 0;
  };
  struct Memory {
    MemoryRef info;
    std::string host;  ///< The allocation, or the memory behind CL_MEM_USE_HOST_PTR.
    bool freed = false;
  };
  /// Rows in the program's memory.
  struct Region {
    std::string pointer;
    uint64_t size = 0;  ///< Packed.
    std::string rows;   ///< Empty if they are contiguous.
  };
  struct Mapping {
    Map command;
    CommandNumber number = 0;
    Memory memory;
    Region region;
    Words variables;
  };
  struct Source {
    std::string text;
    Id context = 0;
  };
  struct Allocation {
    Id id = 0;
    std::string name;
    uint64_t size = 0;
  };
  /// The arguments that every enqueue function shares.
  struct Ordering {
    std::string queue;
    bool blocking = false;
    Words waits;
    std::string event;
  };

  CLR_OVERLOAD_FOR_EACH_COMMAND(add)

  /// Learns which events are used, and what objects are good names for.
  void look_ahead(const Expectations& expectations);
  const std::string& declare(Id id, std::string_view noun, std::string_view kind, Id context = 0);
  const std::string& name(Id id) const { return objects_.at(id).name; }
  std::string hint(Id id) const { return hints_.contains(id) ? hints_.at(id) : ""; }
  void wait(const Waiting& waiting);
  void used_event(CommandNumber number);
  void release(const std::string& variable, std::string_view kind);
  Ordering ordering();
  void enqueue(const Phrase& phrase, const Words& arguments, const Ordering& on);
  void enqueue(const Phrase& phrase, const Words& arguments) { enqueue(phrase, arguments, ordering()); }
  void when_complete(std::function<void()> action) { on_completion_[item_->step.number] = std::move(action); }

  Memory& keep_memory(Id id);
  std::string memory_flags(uint64_t flags) const;
  HostData first_content(Id id, const Rows& rows, uint64_t flags, uint64_t page_offset);
  void free_first_content(Id id, const HostData& content);
  Scalar scalar_in(const MemoryInfo& memory);
  /// The recorded addresses of the allocations that the bytes hold pointers into.
  std::set<uint64_t> pointed_into(ByteSpan bytes, uint64_t offset, Targets among) const;
  /// Bytes that will lie at `offset` in their memory object, with their pointers into allocations relocated.
  HostData relocated(ByteSpan bytes, uint64_t offset, std::string_view hint, std::string_view noun, Scalar scalar,
                     Targets among = Targets::live);
  HostData upload(const MemoryInfo& memory, uint64_t offset);
  std::string address(const Place& place) const { return script_.from_byte(name(place.memory), place.origin[0]); }
  Region region(const std::string& pointer, const Rows& rows) const;
  void store(const Region& to, const std::string& from, Range packed);
  HostData staging(const Rows& rows);
  /// Lays the packed rows out in `into`, and frees them.
  HostData unpacked(const HostData& packed, HostData into, const Rows& rows);
  void transfer(Direction direction, const Ordering& on, const Place& place, const Shape& shape, const HostPitch& pitch,
                const std::string& host);
  void enqueue_upload(const Ordering& on, const Place& to, const Shape& shape, const HostPitch& pitch);
  /// Compares the region with the current step's read-back, when it is called.
  std::function<void()> comparison_of(const Region& actual, uint64_t offset);

  const std::string& program_name(Id program) const;
  void set_value(const Words& target, const Bytes& value, const Parameter& parameter);
  /// Its name and type alone, from the source if no driver told them. They are empty if they are not known.
  Parameter described(const KernelRef& kernel, uint32_t index);

  const OpenTrace& trace_;
  const CompareOptions& options_;
  Script& script_;
  Remarks& remarks_;
  TypeChoice types_{trace_.file, options_.types};
  KernelTypes declarations_{trace_.file};
  std::map<KernelRef, std::vector<DeclaredParameter>> declared_;
  Order order_;
  Inventory inventory_;
  const Item* item_ = nullptr;
  Plan plan_;

  std::unordered_map<CommandNumber, uint64_t> event_uses_;
  std::map<Id, Typing> uses_;  ///< The first kernel parameter that some memory is passed to.
  std::unordered_map<Id, std::string> hints_;

  std::unordered_map<Id, Object> objects_;
  std::unordered_map<CommandNumber, std::string> events_;
  std::unordered_map<CommandNumber, std::function<void()>> on_completion_;
  std::unordered_map<Id, Memory> memories_;
  std::unordered_map<Id, Mapping> mappings_;
  std::unordered_map<Id, Source> sources_;
  std::unordered_map<Id, std::string> module_files_;  ///< What each program object was made from.
  std::unordered_map<Id, Words> binaries_;            ///< The variables for each one's bytes and size.
  std::map<uint64_t, Allocation> allocations_;        ///< By recorded address. Data can outlive what it points to.
};

}  // namespace clr::repro
