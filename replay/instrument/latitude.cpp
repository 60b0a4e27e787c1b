#include "replay/instrument/latitude.hpp"

#include <map>

#include "trace/text.hpp"

namespace clr {
namespace {

struct LatitudeRow {
  std::string_view names;
  Latitude latitude;
};

constexpr Latitude within(uint32_t ulps, std::string_view rule = {}) { return {clr_inexact, ulps, rule}; }
constexpr Latitude open_for(std::string_view rule) { return {clr_undefined, 0, rule}; }
constexpr Latitude unfollowed(std::string_view what) { return {.unfollowed = what}; }
/// Once the exact function has taken its place, it has the widest bound of those.
constexpr Latitude native(std::string_view rule = {}) { return {clr_unbounded | clr_inexact, 16, rule}; }
/// For the functions that may be as coarse as a half.
constexpr uint32_t coarse = 8192;

// The usual checks see to the rest, whether or not devices differ: an integer division by zero or of the lowest value
// by -1, a float that is out of an integer's range, mul24 and mad24 beyond 24 bits, clamp and smoothstep with their
// limits crossed, and every access to memory or to an image. The rewriter itself marks what has no name: a denormal,
// the bits of a NaN, a sampler or a pixel type that does not fit, an address as a number, and a vector's unused lane.
constexpr std::array rows{
    // Operators. On signed integers the first three can overflow.
    LatitudeRow{"+ - *", {clr_rounded, 1}}, LatitudeRow{"/", within(3)}, LatitudeRow{"mad", {clr_fused, 0, "mad"}},
    // Mathematical functions. The geometric ones have the bound of their widest vector.
    LatitudeRow{"cbrt degrees log1p radians rsqrt read_imagef read_imageh", within(2)},
    LatitudeRow{"exp exp2 exp10 expm1 log log2 log10 sqrt", within(3)},
    LatitudeRow{"acos acosh asin asinh cos cosh cospi hypot sin sinh sinpi", within(4)},
    LatitudeRow{"sincos", within(4, "cosine_too")},
    LatitudeRow{"acospi asinpi atan atanh atanpi length tan tanh", within(5)},
    LatitudeRow{"atan2 atan2pi normalize tanpi", within(6)}, LatitudeRow{"distance", within(11)},
    LatitudeRow{"erf erfc pow pown powr rootn tgamma", within(16)}, LatitudeRow{"lgamma", within(coarse)},
    LatitudeRow{"lgamma_r", {clr_inexact | clr_undefined, coarse, "sign_at_pole"}},
    LatitudeRow{"cross dot", within(0, "products")}, LatitudeRow{"mix", {clr_inexact | clr_undefined, 0, "mix"}},
    LatitudeRow{"smoothstep", {clr_inexact | clr_undefined, 0, "smoothstep"}},
    LatitudeRow{"half_divide half_exp half_exp2 half_exp10 half_log half_log2 half_log10 half_recip half_rsqrt "
                "half_sqrt fast_distance fast_length",
                within(coarse)},
    LatitudeRow{"half_cos half_sin half_tan", {clr_inexact | clr_undefined, coarse, "small_angle"}},
    LatitudeRow{"half_powr", {clr_inexact | clr_undefined, coarse, "positive_base"}},
    LatitudeRow{"fast_normalize", {clr_inexact | clr_undefined, coarse, "squares_fit"}},
    LatitudeRow{"native_divide native_exp native_exp2 native_exp10 native_powr native_recip native_rsqrt native_sqrt",
                native()},
    LatitudeRow{"native_cos native_log native_log2 native_log10 native_sin native_tan", native("near_zero")},
    // A group may combine its floats in any order.
    LatitudeRow{"work_group_reduce_add work_group_reduce_mul work_group_scan_inclusive_add "
                "work_group_scan_exclusive_add work_group_scan_inclusive_mul work_group_scan_exclusive_mul",
                within(256)},
    // Results that are left open for some operands.
    LatitudeRow{"max min", open_for("extremum")}, LatitudeRow{"fmax fmin maxmag minmag", open_for("either_zero")},
    LatitudeRow{"remquo", open_for("short_quotient")},
    LatitudeRow{"ilogb", {clr_undefined, 0, "has_exponent", {}, true}},
    LatitudeRow{"bitfield_insert", {clr_undefined, 0, "inserted_field", {}, true}},
    LatitudeRow{"bitfield_extract_signed bitfield_extract_unsigned", {clr_undefined, 0, "extracted_field", {}, true}},
    // What each implementation defines for itself.
    LatitudeRow{"get_sub_group_size get_max_sub_group_size get_num_sub_groups get_enqueued_num_sub_groups "
                "get_sub_group_id get_sub_group_local_id",
                unfollowed("the size of a sub-group")},
    LatitudeRow{"__OPENCL_VERSION__ __OPENCL_C_VERSION__ __FILE__ __DATE__ __TIME__ FP_ILOGB0 FP_ILOGBNAN",
                unfollowed("a macro that each compiler defines for itself")},
    LatitudeRow{"get_fence reserve_read_pipe reserve_write_pipe get_pipe_num_packets "
                "enqueue_kernel get_kernel_work_group_size get_kernel_preferred_work_group_size_multiple printf "
                "clock_read_device clock_read_work_group clock_read_sub_group",
                unfollowed("a value that is the implementation's own")}};

}  // namespace

Latitude latitude_of(std::string_view name) {
  static const auto table = [] {
    std::map<std::string, Latitude, std::less<>> all;
    for (const LatitudeRow& row : rows) {
      for (const std::string& each : split(row.names, ' ')) all[each] = row.latitude;
    }
    return all;
  }();
  // Extensions keep adding to this family.
  if (name.starts_with("sub_group_") || name.starts_with("intel_sub_group_")) name = "get_sub_group_size";
  const auto found = table.find(name);
  return found != table.end() ? found->second : Latitude();
}

}  // namespace clr
