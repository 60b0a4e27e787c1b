#pragma once

#include <set>
#include <string>
#include <vector>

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

}  // namespace clr
