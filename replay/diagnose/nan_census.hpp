#pragma once

#include "replay/diagnose/testbed.hpp"
#include "replay/trials/not_finite.hpp"

namespace clr {

/// Takes one device through a trace, and counts the values that are not finite in each root after each change to it.
/// Works are counted from zero.
class NanCensus {
 public:
  /// A work after which a root has more such values than the host and the excused works have put there.
  struct Onset {
    size_t index = 0;
    Work work;
    MemoryRef root;
    FloatLayout layout;
  };
  /// A read-back with such a value.
  struct Arrival {
    size_t index = 0;
    Work read;
    std::string value;
  };

  NanCensus(Testbed& testbed, const Configuration& device, Diagnosis& diagnosis)
      : testbed_(testbed), diagnosis_(diagnosis), batch_(testbed.benches, device), reader_(testbed.trace.file) {}

  /// Goes on to the next. Nothing at the end of the trace. Throws Error if the device stops.
  std::optional<Arrival> next_arrival();
  /// Where the values began that a root has had ever since, up to a work. Nothing if it has none then but given ones.
  std::optional<Onset> onset_before(Id root, size_t index) const;
  /// What the work has put into the root counts as given from now on.
  void excuse(const Onset& onset) { excused_.emplace(onset.root->id, onset.index); }
  /// Null if the root has no such value before that work.
  const FloatLayout* layout_with_any(Id root, size_t index) const;
  State state_before(size_t index, Bench& bench);
  /// The command that the first given value comes from; empty if there is none.
  std::string first_giver(Id root) const;

 private:
  /// Only a change of a count is kept.
  struct Count {
    size_t index = 0;  ///< It holds for the works after this one, or with `is_before` from this one on.
    uint32_t values = 0;
    FloatLayout layout;
    bool is_given = false;
    bool is_before = false;
    MemoryRef root;
    std::shared_ptr<const Work> work;
  };

  void add(const std::shared_ptr<const Work>& work, std::vector<Count>& counts);
  bool run_window();
  void look_at(size_t index, const Work& read, const FloatLayout& layout, const Blob& data);
  std::span<const Count> counts_before(Id root, size_t index) const;

  Testbed& testbed_;
  Diagnosis& diagnosis_;
  Batch batch_;
  NotFiniteCounter counter_{batch_};
  WorkReader reader_;
  size_t index_ = 0;
  State state_;
  std::map<Id, FloatLayout> layouts_;
  std::map<Id, std::vector<Count>> histories_;
  std::set<std::pair<Id, size_t>> excused_;
  std::map<size_t, State> checkpoints_{{0, {}}};
  bool was_rising_ = false;
  std::deque<Arrival> arrivals_;
};

}  // namespace clr
