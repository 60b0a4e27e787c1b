// A launch runs with its output filled, and what loses the fill was stored. All of its work-items give the rows'
// extent, and one column of them gives the pitch, even where the rows have no gap between them.

#include "replay/run/store_probe.hpp"

#include "replay/os/stopwatch.hpp"
#include "replay/rewrite/versions.hpp"
#include "replay/run/default_device.hpp"
#include "replay/run/inputs.hpp"
#include "replay/source/language_features.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr uint64_t largest_probed = 256U << 20;
constexpr size_t most_rows = 1U << 16;
constexpr uint64_t rows_sampled = 16;
/// For all of one command's probes.
constexpr double most_seconds = 60;

using Runs = std::vector<Range>;

/// Zero unless they are all alike and evenly spaced.
uint64_t pitch_of(const Runs& runs) {
  const uint64_t pitch = runs.size() > 1 ? runs[1].begin - runs[0].begin : 0;
  for (size_t at = 0; at < runs.size(); ++at) {
    if (runs[at].begin != runs[0].begin + at * pitch || runs[at].size() != runs[0].size()) return 0;
  }
  return pitch;
}

/// Lets a part of the launch see the sizes of the whole.
std::string whole_sizes(const Launch& launch) {
  std::string prelude;
  for (const bool in_groups : {false, true}) {
    prelude += formatted("#undef {0}\n#define {0}(axis) ((size_t)(", in_groups ? "get_num_groups" : "get_global_size");
    for (uint32_t axis = 0; axis < launch.dimensions; ++axis) {
      const uint64_t group = in_groups ? std::max<uint64_t>(launch.local[axis], 1) : 1;
      prelude += formatted("(axis) == {} ? {}UL : ", axis, (launch.global[axis] + group - 1) / group);
    }
    prelude += "1UL))\n";
  }
  return prelude;
}

/// Launches with the same one store to the same places, as far as their arguments tell.
std::string likeness_of(const Work& work, uint32_t argument) {
  const Launch& launch = *work.step.as<Launch>();
  std::string text = formatted("{} {} {}", work.effects.kernel->program->built_at, work.effects.kernel->name, argument);
  for (size_t axis = 0; axis < 3; ++axis) text += formatted(" {} {}", launch.offset[axis], launch.global[axis]);
  for (const auto& [index, set] : work.kernel->arguments) {
    if (set.kind == ArgKind::value) text += formatted(" {}:{}", index, chars_of(set.value));
  }
  return text;
}

class StoreProbe {
 public:
  StoreProbe(const OpenTrace& trace, std::function<Configuration()> device, double timeout)
      : trace_(trace), device_(std::move(device)), timeout_(timeout) {}

  std::optional<StorePattern> pattern_of(const LastWriter& writer) {
    const auto [entry, is_new] = by_launch_.try_emplace({writer.launch, *writer.argument});
    if (!is_new || has_given_up_) return entry->second;
    since_asked_ = {};
    try {
      entry->second = find(writer);
    } catch (const Error&) {
      has_given_up_ = true;
    }
    seconds_spent_ += since_asked_.seconds();
    return entry->second;
  }

 private:
  std::optional<StorePattern> find(const LastWriter& writer) {
    if (!scout_ || scouted_.effects.launch > writer.launch) {
      scout_.emplace(trace_.file);
      scouted_ = {};
    }
    while (scouted_.effects.launch != writer.launch) {
      if (!scout_->next(scouted_)) {
        scout_.reset();
        return std::nullopt;
      }
    }
    if (scouted_.effects.kernel->name != writer.kernel->name) return std::nullopt;
    const auto [entry, is_new] = by_likeness_.try_emplace(likeness_of(scouted_, *writer.argument));
    if (is_new) entry->second = probe(writer.launch, *writer.argument);
    return entry->second;
  }

  void start_over() {
    const auto heartbeat = [this] {
      if (seconds_spent_ + since_asked_.seconds() > most_seconds) throw Error("the probes take too long");
    };
    bench_.emplace(BenchContext{pool_, trace_.survey.facts.devices, timeout_, heartbeat}, device_());
    reader_.emplace(trace_.file);
    state_.clear();
  }

  std::optional<StorePattern> probe(uint64_t number, uint32_t argument) {
    if (!reader_ || number <= reached_) start_over();
    reached_ = number;
    const std::optional<Work> work =
        run_up_to({number, number}, *reader_, *bench_, pool_, state_, [](CommandNumber) {});
    if (!work) throw Error("the launch cannot be replayed");
    const Results real = bench_->run(*work, state_);
    if (real.stop) throw Error("the launch stops");
    const auto access = std::ranges::find(work->effects.accesses, std::optional(argument), &Access::argument);
    std::optional<StorePattern> pattern;
    if (access != work->effects.accesses.end() && real.after.contains(access->memory->root) &&
        root_of(access->memory)->size <= largest_probed) {
      // The fill may send the kernel into a loop.
      bench_->with_timeout(std::min(timeout_, 5 + 4 * real.seconds));
      pattern = rows_of(*work, *access, real.after.at(access->memory->root));
      bench_->with_timeout(timeout_);
    }
    advance(state_, real, {});
    return pattern;
  }

  /// Empty if the launch stops, or its stores are scattered.
  Runs stores_of(const Work& work, const MemoryRef& root) {
    std::vector<bool> is_stored(root->size);
    for (const uint8_t fill : Bytes{0x55, 0xaa}) {
      State before = state_;
      before[root->id] = pool_.store(Bytes(root->size, fill));
      const Results results = bench_->run(work, before);
      if (results.stop) return {};
      const Bytes after = read_blob(results.after.at(root->id), pool_);
      for (size_t at = 0; at < std::min(after.size(), is_stored.size()); ++at) {
        if (after[at] != fill) is_stored[at] = true;
      }
    }
    Runs runs;
    for (uint64_t at = 0; at < is_stored.size() && runs.size() <= most_rows; ++at) {
      if (!is_stored[at]) continue;
      if (runs.empty() || runs.back().end != at) runs.push_back({at, at});
      ++runs.back().end;
    }
    return runs.size() <= most_rows ? runs : Runs();
  }

  std::optional<StorePattern> rows_of(const Work& work, const Access& access, const Blob& result) {
    const MemoryRef root = root_of(access.memory);
    const Runs whole = stores_of(work, root);
    if (whole.empty() || whole[0].begin < access.pointer) return std::nullopt;
    std::optional<StorePattern> pattern = pattern_by_column(work, root, whole);
    if (!pattern && whole.size() == 1) pattern = pattern_by_row(work, root, whole[0]);
    if (!pattern) return std::nullopt;
    pattern->offset = whole[0].begin - access.pointer;
    BlobCursor cursor(result, pool_);
    Bytes& sample = pattern->sample;
    for (uint64_t row = 0; row < pattern->rows; row += pattern->rows / rows_sampled + 1) {
      sample.resize(sample.size() + pattern->row_size);
      cursor.read(whole[0].begin + row * pattern->pitch,
                  {&sample[sample.size() - pattern->row_size], pattern->row_size});
    }
    return pattern;
  }

  /// The launch, cut down to one work-item along an axis, or to one group if it can tell the difference.
  Work first_along(size_t axis, const Work& work) {
    const KernelFeatures features = features_of(*work.effects.kernel, pool_);
    Work cut = versions_.changed(work, {}, features.observes_grid ? whole_sizes(*work.step.as<Launch>()) : "");
    Launch& part = *cut.step.as<Launch>();
    if (!features.observes_groups) part.local = {};
    part.global[axis] = std::max<uint64_t>(part.local[axis], 1);
    return cut;
  }

  std::optional<StorePattern> pattern_by_column(const Work& work, const MemoryRef& root, const Runs& whole) {
    const Launch& launch = *work.step.as<Launch>();
    // A kernel that transposes has its rows along the second axis.
    for (const size_t axis : {0U, 1U}) {
      const Work column = first_along(axis, work);
      const Runs pieces = stores_of(column, root);
      const uint64_t pitch = pitch_of(pieces);
      const bool is_tight = whole.size() == 1 && whole[0].size() == pieces.size() * pitch;
      if (pitch == 0 || !(is_tight || (whole.size() == pieces.size() && pitch_of(whole) == pitch))) continue;
      const uint64_t spare_rows = launch.global[1] - pieces.size();
      return StorePattern{.row_size = is_tight ? pitch : whole[0].size(),
                          .rows = pieces.size(),
                          .pitch = pitch,
                          .item_size = std::max<uint64_t>(pieces[0].size() / column.step.as<Launch>()->global[axis], 1),
                          .follows_launch = axis == 0 && pieces[0].begin == whole[0].begin &&
                                            launch.offset == Size3{} &&
                                            spare_rows < std::max<uint64_t>(launch.local[1], 1)};
    }
    return std::nullopt;
  }

  /// For a group that is as wide as the launch, whose column is therefore all of the picture.
  std::optional<StorePattern> pattern_by_row(const Work& work, const MemoryRef& root, Range whole) {
    const Launch& launch = *work.step.as<Launch>();
    if (launch.local[0] != launch.global[0]) return std::nullopt;
    const Work top = first_along(1, work);
    const uint64_t height = top.step.as<Launch>()->global[1];
    const Runs band = stores_of(top, root);
    if (band.size() != 1 || band[0].begin != whole.begin || band[0].size() % height != 0) return std::nullopt;
    const uint64_t pitch = band[0].size() / height;
    if (whole.size() % pitch != 0 || launch.global[1] - whole.size() / pitch >= height) return std::nullopt;
    return StorePattern{.row_size = pitch, .rows = whole.size() / pitch, .pitch = pitch, .item_size = 1};
  }

  const OpenTrace& trace_;
  std::function<Configuration()> device_;
  double timeout_;
  ChunkPool pool_{trace_.file};
  /// It finds a launch's arguments without running anything.
  std::optional<WorkReader> scout_;
  Work scouted_;
  std::optional<WorkReader> reader_;
  std::optional<Bench> bench_;
  LaunchVersions versions_;
  State state_;
  uint64_t reached_ = 0;  ///< The launch after which the state is.
  std::map<std::pair<uint64_t, uint32_t>, std::optional<StorePattern>> by_launch_;
  std::map<std::string, std::optional<StorePattern>> by_likeness_;
  Stopwatch since_asked_;
  double seconds_spent_ = 0;
  bool has_given_up_ = false;
};

}  // namespace

std::function<std::optional<StorePattern>(const LastWriter&)> store_probe(const OpenTrace& trace,
                                                                          std::function<Configuration()> device,
                                                                          double timeout) {
  return [&trace, device = std::move(device), timeout,
          probe = std::make_shared<std::optional<StoreProbe>>()](const LastWriter& writer) {
    if (!*probe) probe->emplace(trace, device, timeout);
    return (*probe)->pattern_of(writer);
  };
}

std::function<std::optional<StorePattern>(const LastWriter&)> store_probe(const OpenTrace& trace,
                                                                          const std::string& device, double timeout) {
  const auto choose = [&trace, device] {
    Catalog catalog;
    Remarks unsaid;
    return Configuration{chosen_or_recorded(device, trace.survey, catalog, unsaid)};
  };
  return store_probe(trace, choose, timeout);
}

}  // namespace clr
