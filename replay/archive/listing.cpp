#include "replay/archive/listing.hpp"

#include <filesystem>

#include "replay/text/terminal.hpp"
#include "trace/numbers.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

namespace fs = std::filesystem;

class ArchiveFinder {
 public:
  void add(const fs::path& path) {
    std::error_code error;
    if (fs::is_directory(path, error)) return add_folder(path, "");
    if (!fs::exists(fs::symlink_status(path, error))) throw Error(formatted("{} does not exist", path.string()));
    add_file(path, path.filename());
  }

  std::vector<ArchivedTrace> finish(Remarks& warnings) {
    find_misnamed_sidecars();
    for (const ArchivedTrace& trace : traces_) sidecars_.erase(identity(sidecar_path(trace.path)));
    for (const auto& [same, path] : sidecars_)
      warnings.add(formatted("{} is not used: the file for NAME.cltrace is NAME.toml", one_line(path)));
    return std::move(traces_);
  }

 private:
  /// A link to a trace is an entry of its own, since it can have its own sidecar.
  static fs::path identity(const fs::path& file) {
    return fs::canonical(fs::absolute(file).parent_path()) / file.filename();
  }

  static bool is_sidecar(const fs::path& path) { return lower_case(path.extension().string()) == sidecar_extension; }

  /// Beside a trace that has none: NAME.toml.txt, as some editors save it, or NAME.cltrace.toml.
  void find_misnamed_sidecars() {
    std::map<fs::path, std::set<std::string>> lacking;  // By folder.
    std::error_code error;
    for (const ArchivedTrace& trace : traces_) {
      const fs::path path = trace.path;
      if (!fs::exists(sidecar_path(trace.path), error))
        lacking[path.parent_path()].insert(lower_case(path.stem().string()));
    }
    for (const auto& [folder, stems] : lacking) {
      for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, error)) {
        const fs::path path = folder / entry.path().filename();
        const std::string name = lower_case(path.filename().string());
        const size_t extension = name.rfind(sidecar_extension);
        if (extension != std::string::npos && !seen_.contains(identity(path)) &&
            stems.contains(name.substr(0, std::min(extension, name.rfind(".cltrace")))))
          sidecars_[identity(path)] = path.generic_string();
      }
    }
  }

  void add_file(const fs::path& path, const fs::path& name) {
    if (is_sidecar(path)) {
      sidecars_[identity(path)] = path.generic_string();
    } else if (seen_.insert(identity(path)).second) {
      traces_.push_back({path.generic_string(), name.generic_string()});
    }
  }

  void add_folder(const fs::path& folder, const fs::path& below) {
    if (!seen_.insert(fs::canonical(folder)).second) return;
    std::error_code error;
    const fs::directory_iterator first(folder, error);
    if (error) throw Error(formatted("cannot read the folder {}: {}", folder.string(), error.message()));
    const std::set<fs::path> children(first, {});
    const auto is_trace = [](const fs::path& path) { return lower_case(path.extension().string()) == ".cltrace"; };
    const bool has_traces = std::ranges::any_of(children, is_trace);
    for (const fs::path& child : children) {
      if (fs::is_directory(child, error)) {
        add_folder(child, below / child.filename());
      } else if (is_trace(child) || (has_traces && is_sidecar(child))) {
        add_file(child, below / child.filename());
      }
    }
  }

  std::vector<ArchivedTrace> traces_;
  std::map<fs::path, std::string> sidecars_;
  std::set<fs::path> seen_;
};

}  // namespace

std::vector<ArchivedTrace> list_archive(const std::vector<std::string>& paths, Remarks& warnings) {
  ArchiveFinder finder;
  for (const std::string& path : paths) finder.add(path);
  std::vector<ArchivedTrace> traces = finder.finish(warnings);
  if (traces.empty()) throw Error(formatted("there are no traces (*.cltrace) in {}", joined(paths, ", ")));
  std::vector<std::string> mistakes;
  for (ArchivedTrace& trace : traces) {
    try {
      trace.sidecar = read_sidecar(trace.path);
    } catch (const Error& error) {
      mistakes.push_back(one_line(error.what()));
    }
  }
  if (!mistakes.empty()) throw Error(joined(mistakes, "\n"));
  return traces;
}

std::string archive_fingerprint(const std::vector<ArchivedTrace>& traces) {
  std::vector<std::string> names;
  for (const ArchivedTrace& trace : traces) names.push_back(trace.name);
  std::ranges::sort(names);
  return formatted("{:016x}", hash_of(bytes_of(joined(names, "//"))).low);
}

Shard Shard::parse(const std::string& text) {
  const size_t slash = text.find('/');
  const Shard shard{whole_number(text.substr(0, slash)).value_or(0),
                    slash == std::string::npos ? 0 : whole_number(text.substr(slash + 1)).value_or(0)};
  if (shard.index == 0 || shard.index > shard.count || shard.count > most_shards)
    throw Error(formatted("--shard takes I/N, with I from 1 to N and N up to {}, and not \"{}\"", most_shards, text));
  return shard;
}

bool Shard::holds(const ArchivedTrace& trace) const { return hash_of(bytes_of(trace.name)).low % count + 1 == index; }

}  // namespace clr
