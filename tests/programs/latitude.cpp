// Valid kernels that lean on what OpenCL leaves to a device. Two devices may differ on any of them, and no driver is at
// fault for that.

#include <algorithm>
#include <cstdio>
#include <string_view>

#include "tests/programs/program.hpp"

using namespace sample;

namespace {

constexpr size_t items = 256;
constexpr size_t group = 64;
constexpr size_t side = 16;

/// The body starts at line 3. It has the work-item `i`, floats `x` and `y` between 0.5 and 100, and a `zero` that no
/// compiler knows. `shared` has a zeroed word for each work-item.
struct LooseCase {
  std::string_view name;
  std::string_view cause;  ///< What a difference should be put down to.
  std::string_view body;
  std::string_view options;
};

// clang-format off
const std::vector<LooseCase> cases{
    // Results within some ULP, which a conversion, a comparison or their bits blow up.
    {"floor_of_rsqrt", "rounding", "out[i] = floor(rsqrt(1.0f / (zero + (i + 1) * (i + 1))));"},
    {"floor_of_cbrt", "rounding", "out[i] = floor(cbrt(zero + i * i * i));"},
    {"floor_of_log", "rounding", "out[i] = log(zero + (1u << i % 31)) / M_LN2_F;"},
    {"floor_of_log10", "rounding", "out[i] = log10(exp10(zero + i % 30));"},
    {"power_to_integer", "rounding", "out[i] = pow(zero + i, 3.0f);"},
    {"pown_to_integer", "rounding", "out[i] = pown(x, 4);"},
    {"rootn_to_integer", "rounding", "out[i] = rootn(zero + i * i * i, 3);"},
    {"quotient_to_integer", "rounding", "out[i] = (x * (i + 1)) / x;"},
    {"bits_of_sin", "rounding", "out[i] = as_uint(sin(x));"},
    {"bits_of_tan", "rounding", "out[i] = as_uint(tan(x));"},
    {"bits_of_exp", "rounding", "out[i] = as_uint(exp(x / 2));"},
    {"bits_of_atan2", "rounding", "out[i] = as_uint(atan2(x, y));"},
    {"bits_of_erfc", "rounding", "out[i] = as_uint(erfc(x / 32));"},
    {"bits_of_tgamma", "rounding", "out[i] = as_uint(tgamma(x / 8));"},
    {"bits_of_lgamma", "rounding", "out[i] = as_uint(lgamma(x));"},
    {"bits_of_hypot", "rounding", "out[i] = as_uint(hypot(x, y));"},
    {"bits_of_cosine_beside_sine", "rounding", "float c; sincos(x, &c); out[i] = as_uint(c);"},
    {"hash_of_sinh", "rounding", "out[i] = as_uint(sinh(x / 16)) * 2654435761u >> 7;"},
    {"shader_noise", "rounding", "float whole; out[i] = 256 * fract(sin(x) * 43758.547f, &whole);"},
    {"identity_of_squares", "rounding", "out[i] = sin(x) * sin(x) + cos(x) * cos(x) == 1.0f;"},
    {"round_trip_compared", "rounding", "out[i] = exp(log(x)) > x;"},
    {"vector_of_cosines", "rounding", "uint4 b = as_uint4(cos((float4)(x, y, x + y, x - y))); out[i] = b.x ^ b.y ^ b.z ^ b.w;"},
    {"chaotic_iteration", "rounding", "for (int n = 0; n < 40; ++n) x = 3.9f * sin(x); out[i] = 1000 * (x + 4);"},
    {"iterations_counted", "rounding", "uint n = 0; for (; n < 200 && exp(-x) != x; ++n) x = exp(-x); out[i] = n;"},
    {"table_index", "rounding", "out[i] = as_uint(in[(uint)(1e7f * fabs(cospi(x))) % 256]);"},
    {"degrees_to_integer", "rounding", "out[i] = degrees(radians(zero + i));"},
    // Geometric and common functions.
    {"fast_normalize_of_ones", "rounding", "out[i] = as_uint(fast_normalize((float4)(1 + zero)).x);"},
    {"fast_normalize_as_float", "rounding", "((global float*)out)[i] = fast_normalize((float4)(x, y, 1, 2)).x;"},
    {"fast_length_to_integer", "rounding", "out[i] = fast_length((float2)(3, 4) * (i + zero));"},
    {"bits_of_normalize", "rounding", "out[i] = as_uint(normalize((float3)(x, y, 1)).y);"},
    {"bits_of_distance", "rounding", "out[i] = as_uint(distance((float4)(x, y, 1, 2), (float4)(y, 3, x, 5)));"},
    {"dot_that_cancels", "rounding", "out[i] = dot((float4)(x, -y, 1e-4f, 0), (float4)(y, x, 1, 0)) > 1e-4f;"},
    {"cross_of_parallels", "rounding", "out[i] = cross((float3)(x, y, 1), (float3)(x, y, 1)).z != 0;"},
    {"bits_of_mix", "rounding", "out[i] = as_uint(mix(x, y, 0.3f));"},
    {"bits_of_smoothstep", "rounding", "out[i] = as_uint(smoothstep(0.1f, 101.0f, x));"},
    // Coarse and native functions.
    {"half_functions", "rounding", "out[i] = 1e5f * (half_rsqrt(x) + half_recip(y) + half_exp(-x));"},
    {"native_sine", "rounding", "out[i] = 1e6f * (native_sin(x) + 2);"},
    {"native_quotient", "rounding", "out[i] = native_divide(x * (i + 1), x);"},
    {"native_beside_exact", "rounding", "out[i] = as_uint(native_exp(-x / 8)) ^ as_uint(asinh(y));"},
    // Contraction, precision and denormals.
    {"contracted_residue", "rounding", "float p = x * y; out[i] = x * y - p != 0;"},
    {"mad_residue", "rounding", "out[i] = as_uint(mad(x, y, -(x * y)));"},
    {"mad_by_option", "rounding", "out[i] = as_uint(x * y + 0.1f);", "-cl-mad-enable"},
    {"literal_of_either_precision", "rounding", "out[i] = as_uint((float)(x * 0.1 + y * 0.7));"},
    {"denormal_product", "rounding", "out[i] = x * 1e-30f * (1e-12f + zero) > 0;"},
    {"denormal_scaled_back", "rounding", "out[i] = as_float(i + 1) * (1e38f + zero) * 1e9f;"},
    {"denormal_compared", "rounding", "out[i] = as_float(i + 1) == zero;"},
    {"denormals_by_option", "fast-math", "out[i] = x * 1e-30f * (1e-12f + zero) > 0;", "-cl-denorms-are-zero"},
    {"relaxed_sum", "fast-math", "out[i] = as_uint((x + 1e6f) - 1e6f);", "-cl-fast-relaxed-math"},
    // Images.
    {"linear_filter", "rounding", "out[i] = 1e6f * read_imagef(image, linear, (float2)(x, y) / 7).x;"},
    {"normalised_pixel", "rounding", "out[i] = as_uint(read_imagef(image, (int2)(i % 16, i / 16)).y);"},
    {"normalised_coordinate", "rounding", "out[i] = rint(255 * read_imagef(image, wrapped, (float2)(i / 16.0f - 1e-7f, 0.5f)).x);"},
    {"pixel_of_another_type", "undefined", "out[i] = read_imageui(image, (int2)(i % 16, i / 16)).x;"},
    // Results that are undefined, or left to the implementation.
    {"negative_to_unsigned", "undefined", "out[i] = (uint)(-x - 1);"},
    {"beyond_int", "undefined", "out[i] = (int)(x * 1e10f);"},
    {"nan_to_int", "undefined", "out[i] = convert_int(zero / zero);"},
    {"beyond_uchar", "undefined", "out[i] = convert_uchar4((float4)(x * 100 + 256)).y;"},
    {"mul24_beyond", "undefined", "out[i] = mul24(0x1234567u + i, 0x7654321u);"},
    {"quotient_by_zero", "undefined", "out[i] = (i + 1) / (uint)zero;"},
    {"crossed_clamp", "undefined", "out[i] = clamp(x, 60 + zero, 40 + zero);"},
    {"max_of_nan", "undefined", "out[i] = isnan(max(zero / zero, x)) + 2 * isnan(min(x, zero / zero));"},
    {"sign_of_smaller_zero", "undefined", "out[i] = signbit(fmin(zero, -zero)) + 2 * signbit(fmax(-zero, zero));"},
    {"bits_of_nan", "undefined", "out[i] = as_uint(sqrt(-x));"},
    {"sign_of_nan", "undefined", "out[i] = signbit(log(-x));"},
    {"exponent_of_zero", "undefined", "out[i] = ilogb(zero) ^ ilogb(zero / zero) >> 1;"},
    {"long_quotient", "undefined", "int q; remquo(x * 1000, 3.0f, &q); out[i] = q;"},
    {"half_sine_of_large_angle", "undefined", "out[i] = 1e3f * (clamp(half_sin(x * 1e9f), -1.0f, 1.0f) + 1);"},
    {"version_in_a_condition", "undefined", "\n#if __OPENCL_VERSION__ >= 200\nout[i] = i;\n#else\nout[i] = 2 * i;\n#endif"},
    {"doubles_if_there_are_any", "undefined", "\n#ifdef cl_khr_fp64\nout[i] = sizeof(double);\n#else\nout[i] = sizeof(float);\n#endif"},
    {"version_as_a_value", "undetermined", "out[i] = __OPENCL_C_VERSION__ + __OPENCL_VERSION__;"},
    {"signed_overflow", "undetermined", "int top = INT_MAX - (int)zero; out[i] = top + (int)i + 1 > top;"},
    {"address_as_a_number", "undetermined", "out[i] = (size_t)in >> 6;"},
    {"fourth_lane", "undetermined", "out[i] = as_uint4((float3)(x, y, 1) * y).w;"},
    // The order of atomics.
    {"last_exchange", "order", "atomic_xchg(shared + i % 5, i);"},
    {"exchanged_values", "order", "out[i] = atomic_xchg(shared, i + 1);"},
    {"running_offsets", "order", "out[i] = atomic_add(shared, i % 7 + 1);"},
    {"running_maximum", "order", "out[i] = atomic_max(shared, (uint)(x * 100));"},
    {"append", "order", "if (x > 30) out[atomic_inc(shared)] = i;"},
    {"append_in_each_group", "order", "local uint n; if (i % 64 == 0) n = 0; barrier(CLK_LOCAL_MEM_FENCE); out[i / 64 * 64 + atomic_inc(&n)] = i;"},
    {"append_with_little_room", "order", "uint at = atomic_inc(shared); if (at < 40) out[at] = i;"},
    {"append_of_sines", "order", "out[atomic_inc(shared)] = as_uint(sin(x));"},
    {"linked_lists", "order", "out[i] = atomic_xchg(shared + (uint)x % 9, i + 1);"},
    {"first_claim", "order", "out[i] = atomic_cmpxchg(shared + (uint)x % 32, 0, i + 1) == 0;"},
    {"float_sums", "order", "global uint* sum = shared + i % 4; uint seen = 0, old;\n"
                            "do { old = seen; seen = atomic_cmpxchg(sum, old, as_uint(as_float(old) + x)); } while (seen != old);"},
    {"votes_for_rounded_bins", "rounding", "atomic_inc(shared + (uint)(1e7f * fabs(cos(x))) % 256);"},
};
// clang-format on

std::string source_of(const LooseCase& each) {
  return "constant sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR,"
         " wrapped = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;\n"
         "kernel void " +
         std::string(each.name) +
         "(global uint* out, global const float* in, global uint* shared, float zero, read_only image2d_t image) {"
         " uint i = get_global_id(0); float x = in[i], y = in[255 - i];\n" +
         std::string(each.body) + "\n}\n";
}

}  // namespace

// latitude NAME... runs those kernels. Without arguments it lists the name and the cause of each.
PROGRAM(latitude) {
  if (host.arguments.empty()) {
    for (const LooseCase& each : cases)
      std::printf("%s %s\n", std::string(each.name).c_str(), std::string(each.cause).c_str());
    return;
  }
  std::vector<float> inputs;
  for (const cl_uint word : noise(items)) inputs.push_back(0.5f + static_cast<float>(word >> 8) * 0x1p-24f * 99.5f);
  cl_mem in = host.buffer_of(inputs);
  const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
  cl_mem image = clCreateImage2D(host.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &format, side, side, 0,
                                 noise(side * side).data(), Checked());
  for (const std::string& name : host.arguments) {
    const auto found = std::ranges::find(cases, name, &LooseCase::name);
    check(found != cases.end() ? CL_SUCCESS : CL_INVALID_KERNEL_NAME);
    cl_mem out = host.buffer_of(Words(items));
    cl_mem shared = host.buffer_of(Words(items));
    cl_program program = host.build(source_of(*found), std::string(found->options));
    host.launch(kernel_of(program, name.c_str(), out, in, shared, 0.0f, image), items, group);
    host.show(out, items);
    host.show(shared, items);
  }
}
