#pragma once

#include <functional>

#include "replay/icd/driver.hpp"

namespace clr {

/// Asking for them takes a context, and a GPU's driver needs longer to make one than to start.
enum class ImageFormats : uint8_t { listed, left_out };

/// The drivers on this machine and their devices. Each driver is asked in a worker of its own, and only when needed,
/// so one that crashes or is slow to load costs the others nothing.
class Catalog {
 public:
  explicit Catalog(ImageFormats formats = ImageFormats::listed);
  explicit Catalog(std::vector<Driver> drivers);

  /// In the order that numbers refer to.
  std::vector<Target> all();
  /// Why drivers that were asked showed no device.
  std::vector<std::string> problems() const;

  /// A device as the user names it. Throws Error if none or several fit.
  Target choose(const std::string& name);
  /// The device itself, or failing that the same one under another version of its driver.
  std::optional<Target> find_recorded(const Device& recorded);
  /// Real devices, PoCL's first.
  std::optional<Target> find_cpu();
  std::vector<Target> other_cpus(const std::vector<Device>& unlike);
  std::optional<Target> find_simulator();

 private:
  struct Entry {
    Driver driver;
    std::optional<std::vector<Target>> targets;
    std::string problem;
    CLR_FIELDS(driver, targets, problem)
  };

  enum class PoclComes : uint8_t { first, last };

  const std::vector<Target>& targets_of(Entry& entry) const;
  std::optional<Target> first(const std::function<bool(const Target&)>& test, PoclComes order = PoclComes::first);
  Target choose_by_path(const std::string& path);

  std::vector<Entry> entries_;
  std::vector<Target> unregistered_;
  ImageFormats formats_ = ImageFormats::listed;

 public:
  CLR_FIELDS(entries_, unregistered_)
};

/// The device as its driver shows it with these variables set. Throws Error if it has gone.
Target with_settings(Target target, const std::vector<Variable>& settings);
/// "A=1 B=2".
std::string variables_text(const std::vector<Variable>& variables);
/// With its driver's path if nothing else tells it from another.
std::string target_label(const Target& target);

}  // namespace clr
