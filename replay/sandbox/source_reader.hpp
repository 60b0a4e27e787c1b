#pragma once

// libclang and the C preprocessor follow a trace's #include lines, and can be made to crash, or to run for ever.

#include <functional>

#include "replay/os/process.hpp"
#include "replay/os/scratch.hpp"

namespace clr {

/// For one source, in a process of its own.
inline constexpr uint64_t reader_seconds = 20;
inline constexpr uint64_t reader_bytes = uint64_t{2} << 30;

/// Runs an installed program confined to the scratch folder and within those limits. It prints to the file "log" there,
/// and may write below "out".
Exit run_on_source(const std::vector<std::string>& command, const ScratchFolder& scratch);
/// Whether libclang parses a file of the scratch folder within those limits, without crashing. Errors do not matter.
bool survives_parsing(const std::string& libclang, const std::string& headers, const std::string& file,
                      const std::vector<std::string>& arguments, const ScratchFolder& scratch);
/// Runs the work on a thread that can open no file but those below these folders, and those that the user has opened.
void with_files_only(const std::vector<std::string>& folders, const std::function<void()>& work);

}  // namespace clr
