#pragma once

#include <gtest/gtest.h>

#include <map>

#include "replay/os/process.hpp"
#include "replay/os/scratch.hpp"
#include "trace/text.hpp"

namespace clr::test {

using Words = std::vector<std::string>;

struct Result {
  Exit exit;
  std::string out;
  std::string err;
  /// Standard output as JSON, flattened: "readbacks.compared", "warnings.0", and "warnings.#" for a list's length.
  std::map<std::string, std::string> json;

  int status() const { return exit.killed_by != 0 ? 128 + exit.killed_by : exit.code; }
  std::string operator[](const std::string& key) const { return json.contains(key) ? json.at(key) : "(absent)"; }
};

std::ostream& operator<<(std::ostream& stream, const Result& result);
Words operator+(Words first, const Words& second);
::testing::AssertionResult has(const std::string& text, const std::string& part);

/// A path in the build tree.
std::string built(const std::string& relative);
/// The command that runs one of tests/programs.
Words program(const std::string& name, const Words& arguments = {});
/// Reports the running test as skipped, and lets it go on with the parts that it can do. A failure in those still
/// counts. Without this, a test that leaves a part out would look like one that has passed.
void skip_part(const std::string& reason);
/// The driver of pocl, rusticl, oclgrind, pocl7 or intel, as a value for OCL_ICD_VENDORS and --device. The last two are
/// found through CLREPLAY_TEST_POCL7 and CLREPLAY_TEST_INTEL. If it is absent, this calls skip_part and returns "".
std::string driver(const std::string& name);

/// Runs commands in a scratch folder of its own. Applications see only PoCL unless `environment` says otherwise.
class EndToEnd : public ::testing::Test {
 protected:
  EndToEnd();

  Result run(const Words& command, const Environment& changes = {}) const;
  Result clreplay(const Words& arguments, const Environment& changes = {}) const;
  /// Records to `trace`.
  Result record(const Words& command, const Words& options = {}, const Environment& changes = {}) const;
  Result replay(const Words& options = {}, const Environment& changes = {}) const;
  Result info(const std::string& path = {}) const;
  std::string file(const std::string& name) const { return folder_.file(name); }
  void write(const std::string& name, const std::string& content) const;
  enum class Simulator : uint8_t { found, hidden };
  /// Lets everything that runs from now on see these drivers, as driver() names them.
  void use_drivers(const Words& names, Simulator oclgrind = Simulator::found);
  /// Makes PoCL faulty in the ways that tests/faults/fault_layer.cpp lists.
  static Environment faulty(Environment faults);

  Environment environment;
  std::string trace = "t.cltrace";

 private:
  ScratchFolder folder_;
};

}  // namespace clr::test

#define NEEDS_DRIVER(name) \
  if (clr::test::driver(name).empty()) return
