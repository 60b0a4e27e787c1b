#pragma once

/// Says why, if it returns null. A deep library prefers its own dependencies to what is preloaded.
void* open_library(const char* name, bool is_deep);
void* find_function(void* library, const char* name);
