// What a run of a watched kernel is asked to log, and what it has logged.
#pragma once

#include "replay/instrument/watched.hpp"
#include "replay/state/work.hpp"

namespace clr {

/// A block of work-items, by their global ids. They are counted along the first axis first.
struct ItemBox {
  Size3 origin{};
  Size3 extent{1, 1, 1};

  size_t size() const { return extent[0] * extent[1] * extent[2]; }
  Size3 id(size_t item) const;
  /// Nothing if it is outside.
  std::optional<size_t> index_of(const Size3& id) const;
};

/// Places in a work-item's run are counted in the words that its records take.
struct WatchPlan {
  ItemBox items;
  uint64_t window = 0;           ///< How much of each work-item's run is logged.
  std::vector<uint64_t> starts;  ///< Of the windows. Empty for zeros.
  std::vector<uint64_t> forced;  ///< How much of each window is forced. Empty for zeros.
  uint64_t turn = 0;             ///< The execution of the site in focus whose parts are logged.
  uint32_t shift = 0;            ///< In a survey, the logarithm of the length of a stretch.
  bool keeps_ends = false;       ///< A survey keeps the first and last executions of each site, and makes no digests.

  uint64_t area(const Watched& code) const;
  uint64_t log_bytes(const Watched& code) const {
    return ((items.size() + 1) * area(code) - window) * sizeof(uint32_t);
  }
  Bytes encoded(const Watched& code, uint64_t forced_area) const;
};

/// An address that means the same on every device.
struct NamedAddress {
  size_t memory = 0;
  uint64_t offset = 0;

  bool operator==(const NamedAddress&) const = default;
};

/// The log of a run. A miscompiled watch may have written anything, so records that make no sense are left out.
class WatchLog {
 public:
  struct Entry {
    uint32_t site = 0;
    uint32_t at = 0;        ///< In the window.
    uint32_t barriers = 0;  ///< That the work-item has passed before it.
  };
  struct Digest {
    uint32_t of_all = 0;
    uint32_t of_integers = 0;  ///< And of the path.
    float sum = 0;
    float magnitude = 0;
  };
  /// One of the first or last executions of a site.
  struct End {
    uint64_t step = 0;  ///< Counted from one.
    uint32_t site = 0;
    ByteSpan value;
  };

  WatchLog(const Watched& code, WatchPlan plan, const Work& launch, Bytes log);

  const WatchPlan& plan() const { return plan_; }
  uint64_t area() const { return area_; }
  const Bytes& bytes() const { return log_; }

  const std::vector<Entry>& entries(size_t item) const;
  /// Whether any work-item has filled its window, and may have gone on.
  bool overflows() const;
  ByteSpan value(size_t item, const Entry& entry) const;
  /// Whether this run has the same site in the place of an entry of another.
  bool has(size_t item, const Entry& entry) const;
  /// Empty unless the part was computed.
  ByteSpan value(size_t item, const Part& part) const;
  std::optional<NamedAddress> resolve(size_t item, AddressSpace space, ByteSpan address) const;
  /// The log with other values for a run that forces them. Where `change` returns false, nothing is forced.
  Bytes changed(const std::function<bool(size_t item, const Entry&, std::span<uint8_t> value)>& change) const;

  // Of a survey.
  /// From the start of the window to the end of the run.
  int64_t length(size_t item) const { return static_cast<int64_t>(long_at(item * area_ + clr_surveyed_words)); }
  uint64_t executions_before_window(size_t item, uint32_t site) const {
    return long_at(window_of(item) + 2 * uint64_t{site});
  }
  Digest digest(size_t item, uint64_t stretch) const;
  /// In the order that they ran.
  std::vector<End> ends(size_t item) const;

 private:
  uint32_t word_at(uint64_t index) const;
  uint64_t long_at(uint64_t index) const { return word_at(index) | uint64_t{word_at(index + 1)} << 32; }
  ByteSpan bytes_at(uint64_t index, const LoggedType& logged) const { return {&log_[index * 4], logged.type.size}; }
  uint64_t window_of(size_t item) const;

  const Watched* code_;
  WatchPlan plan_;
  uint64_t area_;
  Bytes log_;
  std::vector<uint64_t> memory_sizes_;
  mutable std::vector<std::optional<std::vector<Entry>>> entries_;
};

}  // namespace clr
