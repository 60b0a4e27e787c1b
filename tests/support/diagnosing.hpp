#pragma once

#include "tests/support/harness.hpp"

namespace clr::test {

/// Records on PoCL, with rusticl and Oclgrind beside it.
class Diagnosing : public EndToEnd {
 protected:
  void SetUp() override {
    NEEDS_DRIVER("oclgrind");
    NEEDS_DRIVER("rusticl");
    use_drivers({"pocl", "rusticl"});
    environment["SAMPLE_PLATFORM"] = "Portable";
  }
  Result diagnose(const Words& options = {}, const Environment& changes = {}) const {
    return clreplay(Words{"diagnose", trace, "--json"} + options, changes);
  }
  static Environment miscompiling(const std::string& rule) { return faulty({{"FAULT_MISCOMPILE", rule}}); }
  /// A kernel for the program `repeats_kernel`, whose work-item is `i` and whose body starts at line 3.
  static std::string kernel(const std::string& body, const std::string& before = "") {
    return before +
           "kernel void k(global uint* out, global const float* in, uint n) {\n  uint i = get_global_id(0);\n" + body +
           "\n}\n";
  }
  static ::testing::AssertionResult concludes(const Result& result, const std::string& cause,
                                              const std::string& evidence) {
    if (result["findings.0.cause"] == cause && contains(result.out, evidence)) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << result;
  }
};

}  // namespace clr::test
