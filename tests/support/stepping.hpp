#pragma once

#include "tests/support/diagnosing.hpp"

namespace clr::test {

/// Records on rusticl, which builds watched kernels sooner than PoCL does.
class SteppingTest : public Diagnosing {
 protected:
  void SetUp() override {
    Diagnosing::SetUp();
    environment["SAMPLE_PLATFORM"] = "rusticl";
  }
  /// For a kernel k(out) of 64 work-items, in groups of 16.
  void record_buffer(const std::string& source) const {
    const Result recorded = record(program("fills_buffer", {source, "256"}));
    ASSERT_EQ(recorded.status(), 0) << recorded;
  }
  Result step(const Words& options = {}, const Environment& changes = {}) const {
    return clreplay(Words{"step", trace, "--launch", "1", "--json"} + options, changes);
  }
  /// Each as "LINE: EXPRESSION is VALUE at ADDRESS".
  static Words steps_of(const Result& result) {
    Words steps;
    for (size_t index = 0; result.json.contains(formatted("steps.{}.line", index)); ++index) {
      const auto field = [&](const char* name) { return result[formatted("steps.{}.{}", index, name)]; };
      const std::string what =
          field("kind") == "barrier" ? "barrier" : formatted("{} is {}", field("expression"), field("value"));
      steps.push_back(
          formatted("{}: {}{}", field("line"), what, field("address") == "(absent)" ? "" : " at " + field("address")));
    }
    return steps;
  }
};

}  // namespace clr::test
