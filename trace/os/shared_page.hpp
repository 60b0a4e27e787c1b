#pragma once

// A page of memory that another process of the same user can find by its owner's process id. It leaves no file behind,
// and it lasts as long as the processes that have it.

#include <cstddef>

namespace clr::os {

inline constexpr size_t shared_page_size = 4096;

/// Zeros at first. Null on a failure.
void* publish_page();
/// Null if that process has published none. Throws Error if this user may not look.
void* published_page_of(int process);

}  // namespace clr::os
