#pragma once

#include <set>

#include "replay/rewrite/rewrite.hpp"

namespace clr {

/// Sentences for the user, each said once.
class Remarks {
 public:
  void add(const std::string& text) {
    if (seen_.insert(text).second) all_.push_back(text);
  }
  void add(const std::vector<std::string>& texts) {
    for (const std::string& text : texts) add(text);
  }
  const std::vector<std::string>& all() const { return all_; }

 private:
  std::set<std::string> seen_;
  std::vector<std::string> all_;
};

struct FlagChange {
  std::string add;
  std::string drop;

  bool empty() const { return add.empty() && drop.empty(); }
  /// "with -a and without -b"; empty if nothing changes.
  std::string text() const;
};

/// Changes the options of every build. An added -D replaces a recorded one of the same name. A dropped option without a
/// value ("-DN", "-cl-std") matches any value. `dropped` collects the entries of `change.drop` that matched.
Edit change_flags(const FlagChange& change, std::set<std::string>& dropped);

/// Makes the trace fit a device in ways that change no result, and says what it did.
Edit adapt_to_device(const std::vector<Device>& recorded, const Device& target, Remarks& remarks);

}  // namespace clr
