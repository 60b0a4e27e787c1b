// What is read from a kernel's source, and from Oclgrind's log of it.

#include <gtest/gtest.h>

#include "replay/run/oclgrind_log.hpp"
#include "replay/source/language_features.hpp"
#include "replay/source/libclang.hpp"
#include "trace/text.hpp"
#include "trace/trace_file.hpp"

namespace clr::test {
namespace {

KernelFeatures features(const std::string& source) {
  const ProgramInfo program{{.content = Blob::holding(bytes_of(source))}, Build{}};
  return features_of({"k", std::make_shared<const ProgramInfo>(program)}, ChunkSources({}));
}

TEST(KernelFeatures, ComeFromCodeAndNotFromCommentsNamesOrOtherKernels) {
  if (libclang() == nullptr) GTEST_SKIP() << "libclang is not installed";
  const KernelFeatures plain = features(
      "kernel void other(global float* f, local int* l) { *f = native_sin(*f); atomic_inc(l); }\n"
      "int half_sin_of(int atomic_count) { return atomic_count; }\n"
      "/* local double, CLK_FILTER_LINEAR, sub_group_any() */\n"
      "kernel void k(global int* out) { int local_half = half_sin_of(1); *out = local_half; }");
  EXPECT_FALSE(plain.floats || plain.approximations || plain.atomics || plain.linear_filter || plain.local_memory ||
               plain.sub_groups || plain.integer_division);

  const KernelFeatures rich = features(
      "typedef float4 colour;\nconstant sampler_t smooth = CLK_NORMALIZED_COORDS_TRUE | CLK_FILTER_LINEAR;\n"
      "colour fetch(read_only image2d_t image) { return native_sqrt(read_imagef(image, smooth, (float2)0)); }\n"
      "kernel void k(global int* out, read_only image2d_t image) {\n"
      "  local int count; atomic_inc(&count); *out = (int)fetch(image).x % count; }");
  EXPECT_TRUE(rich.floats);
  EXPECT_TRUE(rich.approximations);
  EXPECT_TRUE(rich.atomics);
  EXPECT_TRUE(rich.linear_filter);
  EXPECT_TRUE(rich.local_memory);
  EXPECT_TRUE(rich.integer_division);
}

TEST(KernelFeatures, IncludeWhatOnlySomeDevicesCompile) {
  if (libclang() == nullptr) GTEST_SKIP() << "libclang is not installed";
  const auto under = [](const std::string& condition) {
    return features("#define __OWN 0\nkernel void k(global int* out) {\n#if " + condition +
                    "\n*out *= 0.3f;\n#endif\n}");
  };
  EXPECT_TRUE(under("__OPENCL_VERSION__ >= 200").floats);
  EXPECT_TRUE(under("defined(cl_nv_pragma_unroll)").floats);
  EXPECT_FALSE(under("__OWN || defined(MINE)").floats);
}

std::string incident(const std::string& label, int item, const std::string& instruction, int line) {
  return formatted(
      "\t{0}: Global({1},0,0) Local({1},0,0) Group(0,0,0)\n\t  {2}, !dbg !9\n\tAt line {3} (column 7) of input.cl:\n\t "
      " payload = 1;\n\t\n",
      label, item, instruction, line);
}

TEST(OclgrindLog, TellsAccessesByTheirOperationAndNotByTheirOperands) {
  const OclgrindLog log = read_oclgrind_log(
      "\nRead-write data race at local memory address 0x1000\n\tKernel: k\n\t\n" +
      incident("First entity", 1, "store i32 %atomic_load, i32 addrspace(3)* @k.payload, align 4", 4) +
      incident("Second entity", 2, "%restore = load i32, i32 addrspace(3)* @k.payload, align 4", 5));
  ASSERT_EQ(log.faults.size(), 1U);
  const Fault& race = log.faults[0];
  EXPECT_EQ(race.kind, FaultKind::race);
  EXPECT_EQ(race.space, AddressSpace::local);
  ASSERT_EQ(race.incidents.size(), 2U);
  EXPECT_EQ(race.incidents[0].access, AccessKind::write);
  EXPECT_EQ(race.incidents[1].access, AccessKind::read);
  EXPECT_EQ(race.incidents[1].item->global[0], 2U);
  EXPECT_EQ(race.incidents[1].place.line, 5U);
  EXPECT_EQ(race.incidents[1].place.column, 7U);
}

TEST(OclgrindLog, ExcusesPaddingAndNotAVariableThatIsNamedLikeIt) {
  const auto faults = [](const std::string& instruction) {
    return read_oclgrind_log("Uninitialized value written to global memory address 0x10\n\tKernel: k\n" +
                             incident("Entity", 0, instruction, 3))
        .faults;
  };
  EXPECT_TRUE(faults("store <4 x float> %extractVec, <4 x float> addrspace(1)* %p, align 16").empty());
  EXPECT_EQ(faults("store i32 %poison_level, i32 addrspace(1)* %memcpy, align 4").size(), 1U);
}

}  // namespace
}  // namespace clr::test
