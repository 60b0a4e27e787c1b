#pragma once

#include <string>

/// Does what a hostile kernel on a CPU device could, to things that a test has made, and prints "WHAT: done" or
/// "WHAT: refused" for each. The list is WHAT=TARGET, separated by spaces.
void intrude(const std::string& list);
