#pragma once

// How `clreplay record` and the layer talk to each other. docs/recording.md lists the variables for users.

#include <optional>
#include <string>

namespace clr::contract {

inline constexpr const char* file_variable = "CLRECORD_FILE";
inline constexpr const char* sync_variable = "CLRECORD_SYNC";
inline constexpr const char* prefer_source_variable = "CLRECORD_PREFER_SOURCE";
inline constexpr const char* every_launch_variable = "CLRECORD_EVERY_LAUNCH";
inline constexpr const char* host_stores_variable = "CLRECORD_HOST_STORES";
inline constexpr const char* launches_variable = "CLRECORD_LAUNCHES";
inline constexpr const char* paused_variable = "CLRECORD_PAUSED";
inline constexpr const char* keep_last_variable = "CLRECORD_KEEP_LAST";
inline constexpr const char* source_store_variable = "CLRECORD_SOURCE_STORE";
inline constexpr const char* note_variable = "CLRECORD_NOTE";
/// The real ICD loader, for when the layer stands in for it by name.
inline constexpr const char* loader_variable = "CLRECORD_LOADER";
/// On Windows, the copy of the layer that has been loaded into the application, and is to divert its calls.
inline constexpr const char* injected_variable = "CLRECORD_INJECTED";

/// A folder that the processes of one run share. They leave the files below in it.
inline constexpr const char* run_variable = "CLRECORD_RUN";
/// Exists once any process has called OpenCL.
inline constexpr const char* called_marker = "called";
/// Made by the process that gets the unnumbered name.
inline constexpr const char* first_marker = "first";
/// Exists if a process had to stop recording.
inline constexpr const char* stopped_marker = "stopped";
/// The traces' paths, each ended by a zero byte.
inline constexpr const char* trace_list = "traces";

/// The folder in which recordings keep the sources of binaries. Nothing if the user wants none, or has no home.
std::optional<std::string> source_store();

}  // namespace clr::contract
