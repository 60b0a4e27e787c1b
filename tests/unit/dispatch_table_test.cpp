#include <dlfcn.h>
#include <gtest/gtest.h>

#include "trace/opencl.hpp"
#include "trace/os/file.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

struct Entry {
  std::string name;
  size_t slot;
  std::string treatment;
};

const std::vector<Entry> entries{
#define CLR_ENTRY(name, arity, version, treatment) {#name, offsetof(cl_icd_dispatch, name) / sizeof(void*), #treatment},
#define CLR_WINDOWS_ENTRY(name) {#name, offsetof(cl_icd_dispatch, name) / sizeof(void*), "Windows"},
#include "trace/entry_points.def"
};

constexpr size_t slots_in_opencl_3 = 149;

TEST(DispatchTable, EveryEntryIsClassifiedAndTreatedSo) {
  std::array<const void*, slots_in_opencl_3> target{};
  for (const void*& slot : target) slot = &slot;
  void* layer = dlopen(BUILD_FOLDER "/lib/libclrecord.so", RTLD_NOW | RTLD_LOCAL);
  ASSERT_NE(layer, nullptr) << dlerror();
  cl_uint count = 0;
  const cl_icd_dispatch* dispatch = nullptr;
  using Initialise = cl_int(cl_uint, const cl_icd_dispatch*, cl_uint*, const cl_icd_dispatch**);
  auto* initialise = reinterpret_cast<Initialise*>(dlsym(layer, "clInitLayer"));
  const auto* below = reinterpret_cast<const cl_icd_dispatch*>(target.data());
  ASSERT_EQ(initialise(target.size(), below, &count, &dispatch), CL_SUCCESS);
  const auto* table = reinterpret_cast<const void* const*>(dispatch);
  ASSERT_EQ(entries.size(), count);
  for (size_t slot = 0; slot < count; ++slot) {
    const Entry& entry = entries[slot];
    EXPECT_EQ(entry.slot, slot) << entry.name;
    if (entry.treatment == "Windows") continue;
    EXPECT_NE(dlsym(layer, entry.name.c_str()), nullptr) << entry.name;
    if (entry.treatment == "query") continue;
    EXPECT_TRUE(entry.treatment == "recorded" || entry.treatment == "flagged") << entry.name;
    EXPECT_NE(table[slot], target[slot]) << entry.name << " is passed through unseen";
  }
}

TEST(DispatchTable, TheManualAgrees) {
  const std::vector<std::string> lines =
      split(read_whole_file(SOURCE_FOLDER "/docs/api-coverage.md").value_or(""), '\n');
  for (const Entry& entry : entries) {
    const auto lists_it = [&](const std::string& line) {
      return line.starts_with("| " + entry.treatment) && contains(line, "`" + entry.name + "`");
    };
    EXPECT_TRUE(std::any_of(lines.begin(), lines.end(), lists_it)) << entry.name;
  }
}

}  // namespace
}  // namespace clr
