#include <algorithm>

#include "replay/rewrite/flags.hpp"
#include "trace/build_options.hpp"
#include "trace/descriptions.hpp"
#include "trace/image.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// The options that every implementation has to accept and that can matter to a result.
constexpr std::string_view portable_options =
    "-D -U -I -include -w -cl-single-precision-constant -cl-denorms-are-zero -cl-opt-disable -cl-mad-enable "
    "-cl-no-signed-zeros -cl-no-signed-zeroes -cl-unsafe-math-optimizations -cl-finite-math-only "
    "-cl-fast-relaxed-math -cl-kernel-arg-info -create-library -enable-link-options";

/// Drivers split and unquote such values differently, and one crashes on them, but all agree on a #define.
bool is_awkward(const BuildOption& option) {
  return option.flag == "-D" && option.value.find_first_of(" \t") != std::string::npos;
}

std::string as_define(const BuildOption& option) {
  std::string definition = unquoted(option.value);
  const size_t equals = definition.find('=');
  return "#define " + (equals == std::string::npos ? definition + " 1" : definition.replace(equals, 1, " ")) + "\n";
}

struct Adapter {
  Device target;
  Remarks& remarks;
  bool foreign = false;
  std::set<Id> devices;

  void operator()(Step& step) {
    if (auto* queue = step.as<CreateQueue>()) adapt(*queue);
    if (!foreign) return;
    if (auto* build = step.as<Build>()) adapt(build->options, &build->prelude);
    if (auto* link = step.as<Link>()) adapt(link->options, nullptr);
    if (auto* buffer = step.as<CreateBuffer>()) adapt_flags(buffer->flags);
    if (auto* image = step.as<CreateImage>()) adapt(*image);
  }

  void adapt(CreateQueue& queue) {
    if (!devices.empty() && !devices.contains(queue.device))
      remarks.add("the application used several devices, and their queues are all replayed on this one");
    devices.insert(queue.device);
    const uint64_t supported = limit_of(target, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES);
    if ((queue.properties & CL_QUEUE_ON_DEVICE) == 0 && (queue.properties & ~supported) != 0 && foreign) {
      remarks.add((queue.properties & ~supported & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0
                      ? "an out-of-order queue is replayed in order, as the device has no others"
                      : "a queue property that the device lacks is left out");
      queue.properties &= supported;
    }
    if (foreign && !queue.hints.empty()) {
      remarks.add("another vendor's queue hints are left out");
      queue.hints.clear();
    }
  }

  // Oclgrind, for one, ignores the pitches of an image's first content.
  void adapt(CreateImage& image) {
    adapt_flags(image.flags);
    if (image.parent != 0) return;
    if (!image_rows(image).contiguous()) remarks.add("images are created from rows without their padding");
    image.row_pitch = image.slice_pitch = 0;
  }

  void adapt_flags(uint64_t& flags) {
    constexpr uint64_t portable = (uint64_t{CL_MEM_KERNEL_READ_AND_WRITE} << 1) - 1;
    if ((flags & ~portable) != 0) remarks.add("another vendor's memory flags are left out");
    flags &= portable;
  }

  bool accepts(const BuildOption& option) const {
    if (option.flag == "-cl-fp32-correctly-rounded-divide-sqrt")
      return (limit_of(target, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    if (option.flag == "-cl-uniform-work-group-size") return api_version(target) >= 200;
    return option.flag.starts_with("-cl-std=") || std::ranges::count(split(portable_options, ' '), option.flag) > 0;
  }

  void adapt(std::string& text, std::string* prelude) {
    std::vector<BuildOption> kept;
    for (BuildOption& option : parse_build_options(text)) {
      if (prelude != nullptr && is_awkward(option)) {
        *prelude += as_define(option);
      } else if (!accepts(option)) {
        remarks.add(formatted("the build option {} is left out, as it belongs to another driver", option.text()));
      } else if (api_version(target) < 200 &&
                 (option.flag.starts_with("-cl-std=CL2") || option.flag.starts_with("-cl-std=CL3"))) {
        remarks.add(formatted("{} is lowered to CL1.2, the newest that the device has", option.flag));
        kept.push_back({"-cl-std=CL1.2", {}});
      } else {
        kept.push_back(std::move(option));
      }
    }
    text = options_text(kept);
  }
};

}  // namespace

Edit adapt_to_device(const std::vector<Device>& recorded, const Device& target, Remarks& remarks) {
  const auto is_foreign = [&](const Device& each) { return !same_platform(each, target); };
  return Adapter{target, remarks, std::ranges::any_of(recorded, is_foreign)};
}

}  // namespace clr
