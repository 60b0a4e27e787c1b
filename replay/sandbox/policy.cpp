#include "replay/sandbox/policy.hpp"

#include "replay/os/console.hpp"
#include "trace/text.hpp"

namespace clr {

void remove_secrets(Environment& environment) {
  for (const std::string& name : os::environment_names()) {
    for (const char* pattern : {"*token*", "*secret*", "*passw*", "*credential*", "*cookie*", "*auth*", "*_key",
                                "*_key_*", "*apikey*", "*_pass", "*_proxy", "*_url", "*_jwt*"}) {
      if (os::fits_wildcards(pattern, lower_case(name))) environment[name] = std::nullopt;
    }
  }
}

}  // namespace clr
