#include "trace/recording_contract.hpp"

#include "trace/os/system.hpp"

namespace clr::contract {

std::optional<std::string> source_store() {
  const auto value_of = [](const char* name) { return os::variable(name).value_or(""); };
  if (const std::string chosen = value_of(source_store_variable); !chosen.empty())
    return chosen == "none" ? std::nullopt : std::optional(chosen);
  for (const char* name : {"XDG_CACHE_HOME", "LOCALAPPDATA"}) {
    if (const std::string caches = value_of(name); !caches.empty()) return caches + "/clrecord";
  }
  const std::string home = value_of("HOME");
  return home.empty() ? std::nullopt : std::optional(home + "/.cache/clrecord");
}

}  // namespace clr::contract
