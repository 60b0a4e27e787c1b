#include "replay/run/catalog.hpp"

#include <filesystem>

#include "replay/icd/drivers.hpp"
#include "replay/run/local_session.hpp"
#include "replay/run/remote/connection.hpp"
#include "replay/sandbox/settings.hpp"
#include "replay/text/suggestion.hpp"
#include "trace/descriptions.hpp"
#include "trace/numbers.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr double start_up_timeout = 60;

std::vector<Target> ask(Driver& driver, ImageFormats formats, std::string& problem) {
  std::vector<Target> targets;
  SessionOptions options{.timeout = start_up_timeout, .purpose = Purpose::unconfined};
  options.lists_image_formats = formats == ImageFormats::listed;
  options.on_library = [&](const std::string& path, bool is_driver) {
    driver.loaded.push_back(path);
    if (is_driver) driver.file = path;
  };
  options.on_record = [&](Record&& record) {
    if (auto* device = std::get_if<Device>(&record)) targets.push_back({driver, targets.size(), std::move(*device)});
    if (auto* note = std::get_if<Note>(&record)) problem = note->text;
  };
  LocalSession session(driver, std::nullopt, std::move(options));
  session.drain();
  if (const auto& stop = session.stop()) problem = stop->reason;
  for (Target& target : targets) target.driver.devices = targets.size();
  return targets;
}

bool is_real(const Target& target, uint64_t type) {
  return !target.is_simulator() && (limit_of(target.device, CL_DEVICE_TYPE) & type) != 0;
}

bool fits(const Device& device, const std::string& name) {
  const auto holds_name = [&](const std::string& text) { return contains(lower_case(text), lower_case(name)); };
  return std::ranges::any_of(std::array{device.platform, device.platform_vendor, device.platform_version, device.name,
                                        device.vendor, device.version, device.driver_version},
                             holds_name);
}

/// The words by which a user could name these devices.
std::vector<std::string> device_words(const std::vector<Target>& targets) {
  std::vector<std::string> words{"cpu", "gpu"};
  for (const Target& target : targets) {
    const Device& device = target.device;
    std::string text = lower_case(
        joined({device.platform, device.platform_vendor, device.platform_version, device.name, device.vendor}, " "));
    std::ranges::replace_if(
        text, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
    for (std::string& word : split(text, ' ')) {
      // A number would be taken for an index.
      if (word.size() > 2 && std::isdigit(word[0]) == 0) words.push_back(std::move(word));
    }
  }
  return words;
}

bool from_several_drivers(const std::vector<Target>& targets) {
  return std::ranges::any_of(targets,
                             [&](const Target& each) { return each.driver.library != targets[0].driver.library; });
}

/// Those that fit the name, each with its number.
std::string numbered(const std::vector<Target>& targets, const std::string& name = {}) {
  std::string text;
  for (size_t number = 0; number < targets.size(); ++number) {
    if (fits(targets[number].device, name)) text += formatted("\n  {}  {}", number, target_label(targets[number]));
  }
  return text;
}

std::string listing(const std::vector<Target>& targets) {
  return targets.empty() ? formatted("; there are no OpenCL devices here ({} adds one for the CPU)",
                                     os::source_of(os::Software::cpu_driver))
                         : "; the devices are:" + numbered(targets);
}

}  // namespace

Catalog::Catalog(ImageFormats formats) : Catalog(installed_drivers()) { formats_ = formats; }

Catalog::Catalog(std::vector<Driver> drivers) {
  for (Driver& driver : drivers) entries_.push_back({std::move(driver)});
}

Target with_settings(Target target, const std::vector<Variable>& settings) {
  if (settings.empty()) return target;
  Driver& driver = target.driver;
  driver.settings = settings;
  for (const auto& [name, value] : settings) driver.environment[name] = value;
  if (driver.is_remote()) return target;
  std::string problem;
  const std::vector<Target> shown = ask(driver, ImageFormats::listed, problem);
  if (target.index < shown.size()) return shown[target.index];
  throw Error(
      formatted("with {}, {} no longer shows its device: {}", variables_text(settings), driver.library, problem));
}

std::string variables_text(const std::vector<Variable>& variables) {
  std::vector<std::string> words;
  for (const auto& [name, value] : variables) words.push_back(name + "=" + value);
  return joined(words, " ");
}

const std::vector<Target>& Catalog::targets_of(Entry& entry) const {
  if (entry.targets) return *entry.targets;
  entry.problem = entry.driver.flaw;
  if (!entry.problem.empty()) return entry.targets.emplace();
  announce_missing_sandbox();
  std::vector<Target> targets = ask(entry.driver, formats_, entry.problem);
  // rusticl shows no device until one is asked for by name.
  if (targets.empty() && entry.driver.is_named("rusticl") && environment_variable("RUSTICL_ENABLE").empty()) {
    entry.driver.environment["RUSTICL_ENABLE"] = "llvmpipe";
    targets = ask(entry.driver, formats_, entry.problem);
  }
  return entry.targets.emplace(std::move(targets));
}

std::vector<Target> Catalog::all() {
  std::vector<Target> targets;
  for (Entry& entry : entries_) {
    for (const Target& target : targets_of(entry)) {
      // One driver may be registered under two names.
      const auto is_repeat = [&](const Target& each) {
        return each.index == target.index && same_driver_and_device(each.device, target.device) &&
               !are_twins(each, target);
      };
      if (std::ranges::none_of(targets, is_repeat)) targets.push_back(target);
    }
  }
  for (Target& target : targets)
    target.driver.has_twin = std::ranges::any_of(targets, [&](const Target& each) { return are_twins(each, target); });
  return targets;
}

std::vector<std::string> Catalog::problems() const {
  std::vector<std::string> lines;
  for (const Entry& entry : entries_) {
    if (entry.targets && entry.targets->empty()) lines.push_back(entry.driver.library + ": " + entry.problem);
  }
  return lines;
}

std::optional<Target> Catalog::first(const std::function<bool(const Target&)>& test, PoclComes order) {
  for (const bool pocl : {order == PoclComes::first, order == PoclComes::last}) {
    for (Entry& entry : entries_) {
      if (entry.driver.is_named("pocl") != pocl) continue;
      for (const Target& target : targets_of(entry)) {
        if (test(target)) return target;
      }
    }
  }
  const auto found = std::ranges::find_if(unregistered_, test);
  return found != unregistered_.end() ? std::optional(*found) : std::nullopt;
}

std::optional<Target> Catalog::find_recorded(const Device& recorded) {
  // The order only decides how many drivers have to be started.
  const PoclComes order = recorded.platform == "Portable Computing Language" ? PoclComes::first : PoclComes::last;
  if (auto exact = first([&](const Target& each) { return same_driver_and_device(each.device, recorded); }, order))
    return exact;
  return first(
      [&](const Target& each) { return same_platform(each.device, recorded) && each.device.name == recorded.name; });
}

std::optional<Target> Catalog::find_cpu() {
  return first([&](const Target& each) { return is_real(each, CL_DEVICE_TYPE_CPU); });
}

std::vector<Target> Catalog::other_cpus(const std::vector<Device>& unlike) {
  std::vector<Target> found;
  first([&](const Target& each) {
    const auto is_alike = [&](const Device& other) { return same_platform(other, each.device); };
    if (is_real(each, CL_DEVICE_TYPE_CPU) && std::ranges::none_of(unlike, is_alike)) found.push_back(each);
    return false;
  });
  return found;
}

std::optional<Target> Catalog::find_simulator() {
  for (Entry& entry : entries_) {
    if (entry.driver.is_named("oclgrind") && !targets_of(entry).empty()) return targets_of(entry).front();
  }
  return std::nullopt;
}

Target Catalog::choose_by_path(const std::string& path) {
  if (!std::filesystem::exists(path)) throw Error(formatted("no such driver: {} does not exist", path));
  std::vector<Target> targets;
  std::string details;
  for (Driver& driver : drivers_at(path)) {
    Entry entry{std::move(driver)};
    targets.insert(targets.end(), targets_of(entry).begin(), targets_of(entry).end());
    details += formatted("\n  {}: {}", entry.driver.library,
                         targets_of(entry).empty() ? entry.problem : device_label(targets_of(entry)[0].device));
  }
  if (targets.empty())
    throw Error(formatted("{} gives no OpenCL device{}", path, details.empty() ? ": it names no driver" : details));
  if (from_several_drivers(targets))
    throw Error(formatted("{} holds several drivers; name the .icd file of one:{}", path, details));
  return unregistered_.emplace_back(targets[0]);
}

Target Catalog::choose(const std::string& name) {
  if (name.empty()) throw Error("a device's name cannot be empty");
  if (const auto address = remote::Address::parse(name)) {
    const std::vector<Target> targets = remote::inspect_machine(*address).targets;
    if (!address->device.empty()) return unregistered_.emplace_back(targets[0]);
    throw Error(
        formatted("{0} names a machine but no device; add one, as in {0}/gpu{1}", address->machine, listing(targets)));
  }
  const std::string lower = lower_case(name);
  if (lower == "cpu" || lower == "gpu") {
    const uint64_t type = lower == "cpu" ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU;
    if (const auto found = first([&](const Target& each) { return is_real(each, type); })) return *found;
    throw Error(formatted("there is no {} device{}", lower == "cpu" ? "CPU" : "GPU", listing(all())));
  }
  if (name.find_first_not_of("0123456789") == std::string::npos) {
    const std::vector<Target> targets = all();
    if (const auto number = whole_number(name); number && *number < targets.size()) return targets[*number];
    throw Error(formatted("there is no device {}{}", name, listing(targets)));
  }
  const bool names_file = is_icd_file(name) || contains(name, ".so") || lower.ends_with(".dll");
  if (std::filesystem::path(name).has_parent_path() || (names_file && std::filesystem::exists(name)))
    return choose_by_path(name);
  const std::vector<Target> targets = all();
  std::vector<Target> matches = targets;
  std::erase_if(matches, [&](const Target& each) { return !fits(each.device, name); });
  // A bare word is a name first, so that a folder called "pocl" in the working directory changes nothing.
  if (matches.empty() && std::filesystem::is_directory(name)) return choose_by_path(name);
  if (matches.empty())
    throw Error("no device matches \"" + name + "\"" + suggestion(name, device_words(targets)) + listing(targets));
  // A loader that cannot be kept to one driver shows all of them as its own.
  const auto is_other = [&](const Target& each) { return !same_platform(each.device, matches[0].device); };
  if (from_several_drivers(matches) || (os::opencl_loader == nullptr && std::ranges::any_of(matches, is_other)))
    throw Error(formatted("\"{}\" fits several drivers; choose one by its number:{}", name, numbered(targets, name)));
  return matches[0];
}

std::string target_label(const Target& target) {
  return device_label(target.device) + (target.driver.has_twin ? " from " + target.driver.file : "");
}

}  // namespace clr
