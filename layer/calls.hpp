#pragma once

// The files that record the API, one for each part of it.

#include "layer/extensions.hpp"

namespace clr::layer {

void wrap_context_calls(cl_icd_dispatch& table, Extensions& extensions);
void wrap_memory_calls(cl_icd_dispatch& table, Extensions& extensions);
void wrap_transfer_calls(cl_icd_dispatch& table, Extensions& extensions);
void wrap_map_calls(cl_icd_dispatch& table);
void wrap_shared_memory_calls(cl_icd_dispatch& table, Extensions& extensions);
void wrap_program_calls(cl_icd_dispatch& table, Extensions& extensions);
void wrap_build_calls(cl_icd_dispatch& table);
void wrap_kernel_calls(cl_icd_dispatch& table, Extensions& extensions);
void wrap_launch_calls(cl_icd_dispatch& table);
void wrap_event_calls(cl_icd_dispatch& table);
void wrap_callback_calls(cl_icd_dispatch& table);
void wrap_command_buffer_calls(Extensions& extensions);
void wrap_flagged_calls(cl_icd_dispatch& table);

/// A function that calls `real` and flags the call, whatever its parameters. Null if there are too many already.
void* flagging_stub(const std::string& name, void* real);

}  // namespace clr::layer
