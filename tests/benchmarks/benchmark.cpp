// What recording and replaying cost. Each load runs unrecorded, recorded and under each peer in turn, so that a change
// in the machine's speed meets all alike. docs/performance.md explains the figures.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "tests/benchmarks/measure.hpp"
#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr::benchmark {
namespace {

namespace fs = std::filesystem;

constexpr const char* usage = R"(Usage: ./dev benchmark [OPTION...] [LOAD[=COUNT]...]
With no load and no application, it runs every load.
  --runs N          how many runs each median is of (default 5)
  --no-replay       leave out the replay and info of each trace
  --windows         also record each load with --paused, and with --keep-last 256M
  --app COMMAND     a script that runs an application with the script's arguments in front of it
  --peer COMMAND    another recorder; the application's words are added, and it writes to the working folder
  --clreplay PATH   the clreplay to measure (default: this build's)
  --folder PATH     where traces are written (default: the temporary folder)
Loads:)";

struct Load {
  std::string name;
  const char* unit;
  uint64_t count;
  bool stores_all = false;  ///< All its data is new. Its floor is the unrecorded time and a plain write of its bytes.
};

const std::array<Load, 10> all_loads{{{"start-up", "run", 1},
                                      {"arguments", "call", 10'000'000},
                                      {"launches", "launch", 200'000},
                                      {"same-noise", "upload", 32},
                                      {"new-noise", "upload", 32, true},
                                      {"small-changes", "upload", 32},
                                      {"smooth", "upload", 8, true},
                                      {"eight-threads", "upload", 32, true},
                                      {"host-pointer", "launch", 8},
                                      {"tiles", "tile", 640}}};

struct Settings {
  fs::path own_folder = fs::read_symlink("/proc/self/exe").parent_path();
  std::string clreplay = own_folder / "../bin/clreplay";
  std::string folder = fs::temp_directory_path();
  size_t runs = 5;
  bool replay = true;
  bool windows = false;
  std::vector<Load> loads;
  std::vector<Words> applications;
  std::vector<Words> peers;
};

/// Commands run in other folders, so words that name files are made absolute.
Words words_of(const std::string& command) {
  Words words = split(command, ' ');
  if (words.empty()) throw Error("a command cannot be empty");
  for (std::string& word : words) {
    if (contains(word, "/") && fs::exists(word)) word = fs::absolute(word);
  }
  return words;
}

uint64_t positive(const std::string& text) {
  const uint64_t number = std::strtoull(text.c_str(), nullptr, 10);
  if (number == 0 || std::to_string(number) != text) throw Error(formatted("\"{}\" is not a positive number", text));
  return number;
}

Load load_named(const std::string& word) {
  const std::string name = word.substr(0, word.find('='));
  std::string help = usage;
  for (Load load : all_loads) {
    help += formatted(" {}={}", load.name, load.count);
    if (name != load.name) continue;
    if (name != word) load.count = positive(word.substr(name.size() + 1));
    return load;
  }
  throw Error(word == "--help" ? help : formatted("there is no load or option \"{}\"\n{}", word, help));
}

Settings parse(const Words& words) {
  Settings settings;
  for (size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    const auto value = [&] { return ++at < words.size() ? words[at] : throw Error(word + " needs a value"); };
    if (word == "--runs") {
      settings.runs = positive(value());
    } else if (word == "--no-replay") {
      settings.replay = false;
    } else if (word == "--windows") {
      settings.windows = true;
    } else if (word == "--app") {
      settings.applications.push_back(words_of(value()));
    } else if (word == "--peer") {
      settings.peers.push_back(words_of(value()));
    } else if (word == "--clreplay") {
      settings.clreplay = fs::absolute(value());
    } else if (word == "--folder") {
      settings.folder = fs::absolute(value());
    } else {
      settings.loads.push_back(load_named(word));
    }
  }
  if (settings.loads.empty() && settings.applications.empty())
    settings.loads.assign(all_loads.begin(), all_loads.end());
  return settings;
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string time_text(double seconds) {
  if (std::abs(seconds) >= 1) return formatted("{:.2f} s", seconds);
  if (std::abs(seconds) >= 1e-3) return formatted("{:.1f} ms", seconds * 1e3);
  return std::abs(seconds) >= 1e-6 ? formatted("{:.2f} µs", seconds * 1e6) : formatted("{:.1f} ns", seconds * 1e9);
}

/// One way of running a load.
struct Contender {
  std::string name;
  Words command;
  bool reads_trace = false;
  std::vector<Cost> costs;
  Cost cost;
  double all_processes = 0;
  uint64_t bytes = 0;
};

class Contest {
 public:
  explicit Contest(const Settings& settings) : settings_(settings), folder_(settings.folder + "/benchmark-XXXXXX") {
    if (mkdtemp(folder_.data()) == nullptr) throw Error("cannot create a folder in " + settings.folder);
  }
  Contest(const Contest&) = delete;
  Contest& operator=(const Contest&) = delete;
  ~Contest() { fs::remove_all(folder_); }

  /// `wrapped` gives the load's command with some words in front of its OpenCL process.
  template <class Wrap>
  void run(const Wrap& wrapped, const Words& floor) {
    const std::string trace = folder_ + "/work/load.cltrace";
    contenders_ = {{"unrecorded", wrapped({})},
                   {"recorded", wrapped({settings_.clreplay, "record", "-o", trace, "--"})},
                   {"replay", {settings_.clreplay, trace}, true},
                   {"info", {settings_.clreplay, "info", trace}, true}};
    if (!settings_.replay) contenders_.resize(2);
    if (settings_.windows) {
      contenders_.push_back({"paused", wrapped({settings_.clreplay, "record", "-o", trace, "--paused", "--"})});
      contenders_.push_back(
          {"keep last", wrapped({settings_.clreplay, "record", "-o", trace, "--keep-last", "256M", "--"})});
    }
    if (!floor.empty()) contenders_.push_back({"plain write", floor});
    for (const Words& peer : settings_.peers) contenders_.push_back({fs::path(peer[0]).filename(), wrapped(peer)});
    // The first round only warms the caches.
    for (size_t round = 0; round <= settings_.runs; ++round) {
      for (Contender& each : contenders_) {
        each.costs.push_back(run_once(each, false));
        if (each.reads_trace && round == settings_.runs) each.all_processes = run_once(each, true).all_processes;
      }
    }
    for (Contender& each : contenders_) each.cost = median({each.costs.begin() + 1, each.costs.end()});
  }

  double ratio(size_t contender) const { return contenders_[contender].cost.whole / contenders_[0].cost.whole; }

  /// `count` is zero for an application.
  void print(uint64_t count, const char* unit) const {
    const Cost& plain = contenders_[0].cost;
    const auto beside = [](double seconds, double base) {
      return seconds == 0 ? "" : formatted("{} {:>6.2f}x", time_text(seconds), seconds / base);
    };
    for (const Contender& each : contenders_) {
      Cost cost = each.cost;
      std::string name = each.name;
      if (name == "plain write") {
        name = "floor";
        cost = {plain.whole + cost.loop, plain.loop + cost.loop, plain.to_exit + cost.loop};
      }
      const auto units = static_cast<double>(std::max<uint64_t>(count, 1));
      const double memory = std::max(each.all_processes, cost.largest_process);
      std::string size = each.bytes > 0 && !each.reads_trace ? byte_size(each.bytes) : "";
      if (!size.empty() && count > 1)
        size += formatted(", {} per {}",
                          each.bytes < 1000 * count ? formatted("{:.3f} B", static_cast<double>(each.bytes) / units)
                                                    : byte_size(each.bytes / count),
                          unit);
      const std::string line = formatted(row, name, beside(cost.loop / units, plain.loop / units),
                                         beside(cost.to_exit, plain.to_exit), beside(cost.whole, plain.whole),
                                         memory > 0 ? formatted("{:.0f} MiB", memory / (1 << 20)) : "", size);
      std::puts(line.substr(0, line.find_last_not_of(' ') + 1).c_str());
    }
    std::fflush(stdout);
  }

  static constexpr std::string_view row = "  {:<12}{:>19}{:>19}{:>19}{:>11}  {}";

 private:
  Cost run_once(Contender& contender, bool add_up_memory) const {
    const std::string work = folder_ + "/work";
    if (!contender.reads_trace) fs::remove_all(work);
    fs::create_directory(work);
    // Each recording is a new file, whose driver cache is cold. In a long replay that is lost in the noise.
    constexpr uint64_t long_trace = uint64_t{1} << 30;
    if (contender.name == "replay" && bytes_in(work) < long_trace) measure(contender.command, work, 1, false);
    // Some applications read back what differs from run to run, which costs a replay no less.
    const Cost cost = measure(contender.command, work, contender.reads_trace ? 1 : 0, add_up_memory);
    contender.bytes = bytes_in(work);
    return cost;
  }

  const Settings& settings_;
  std::string folder_;
  std::vector<Contender> contenders_;
};

void run_all(const Settings& settings) {
  std::puts(formatted(Contest::row, "", "one turn", "loop to exit", "whole", "memory", "written").c_str());
  const std::string program = settings.own_folder / "benchmark-loads";
  for (const Load& load : settings.loads) {
    const std::string count = std::to_string(load.count);
    std::printf("%s=%s\n", load.name.c_str(), count.c_str());
    Contest contest(settings);
    contest.run(
        [&](const Words& wrapper) {
          return wrapper + Words{program, load.name, count};
        },
        load.stores_all ? Words{program, "plain-write", count} : Words());
    contest.print(load.count, load.unit);
  }
  double recording = 0;
  double replaying = 0;
  for (const Words& application : settings.applications) {
    std::puts(joined(application, " ").c_str());
    Contest contest(settings);
    contest.run([&](const Words& wrapper) { return application + wrapper; }, {});
    contest.print(0, "");
    recording += std::log(contest.ratio(1));
    if (settings.replay) replaying += std::log(contest.ratio(2));
  }
  if (const auto count = static_cast<double>(settings.applications.size()); count > 1) {
    std::printf("Geometric mean of the applications, recorded: %.2fx\n", std::exp(recording / count));
    if (settings.replay) std::printf("Geometric mean of their replays: %.2fx\n", std::exp(replaying / count));
  }
}

}  // namespace
}  // namespace clr::benchmark

int main(int count, char** values) {
  try {
    clr::benchmark::run_all(clr::benchmark::parse({values + 1, values + count}));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
