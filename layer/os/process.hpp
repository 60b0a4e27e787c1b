#pragma once

// The process that the layer is a guest in. Nothing here may end or disturb it, whatever fails.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace clr::os {

/// The file name of the running program, without its folder or ".exe". Empty if the system does not tell.
std::string executable_name();

/// Bypasses the application's buffered streams and their locks.
void write_to_standard_error(std::string_view text);
/// Creates the file, for its owner alone, if there is none. Texts that several processes append do not mix.
void append_to_file(const std::string& path, std::string_view text);
/// Makes an empty file. Of all the processes that try one path, just one gets true.
bool create_new_file(const std::string& path);

enum class Peeked : uint8_t { copied, gone, refused };
/// Copies memory that the application may have freed. A system's policy may refuse that.
Peeked peek(const void* from, std::span<uint8_t> to);

/// Has `handler` run when the process exits in order, and no sooner, even if the ICD loader unloads its layers. One
/// that is registered during the exit still runs.
void call_at_exit(void (*handler)());
/// On a system where a child process can start as a copy of its parent, has `handler` run first in each such child,
/// while it has one thread. Elsewhere there is nothing to do. Returns false on a failure.
bool call_in_copied_process(void (*handler)());

}  // namespace clr::os
