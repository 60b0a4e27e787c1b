// The seeds of the fuzzers, and every input with which one has found a fault.

#include <gtest/gtest.h>

#include <filesystem>

#include "tests/fuzz/targets.hpp"
#include "trace/error.hpp"
#include "trace/os/file.hpp"

namespace clr {
namespace {

class FuzzInputs : public ::testing::TestWithParam<std::pair<const std::string, fuzz::Target>> {};

TEST_P(FuzzInputs, AreAcceptedOrRefusedWithAnError) {
  const auto& [name, target] = GetParam();
  size_t count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(SOURCE_FOLDER "/tests/fuzz/inputs/" + name)) {
    ++count;
    try {
      target(bytes_of(read_whole_file(entry.path()).value()));
    } catch (const Error& error) {
      EXPECT_FALSE(entry.path().filename().string().starts_with("seed")) << entry.path() << ": " << error.what();
    } catch (const std::exception& error) {
      ADD_FAILURE() << entry.path() << ": " << error.what();
    }
  }
  EXPECT_GT(count, 0U);
}

INSTANTIATE_TEST_SUITE_P(Each, FuzzInputs, ::testing::ValuesIn(fuzz::targets),
                         [](const auto& each) { return each.param.first; });

}  // namespace
}  // namespace clr
