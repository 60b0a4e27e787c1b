#pragma once

#include <string_view>

namespace clr {

#include "replay/instrument/runtime/protocol.h"

/// The device's half of the probes, which the build embeds.
namespace assets {
extern const std::string_view protocol_h, context_cl, reports_cl, signals_cl, races_cl, spans_cl, accesses_cl,
    barriers_cl, unspecified_cl, latitude_cl, kernel_cl, digest_cl, compare_cl, slice_cl, reorder_cl, watch_cl,
    not_finite_cl;
}

}  // namespace clr
