// The files that a command writes beside its report.
#pragma once

#include "replay/cli/command_line.hpp"

namespace clr {

Options::Text html_option(Options& options);
/// Throws Error now, before the work is done, if an output could not be written or would destroy an input or another
/// output. Empty paths are ignored.
void require_writable_outputs(const std::vector<std::string>& inputs, const std::vector<std::string>& outputs);
void write_output(const std::string& path, const std::string& content);

}  // namespace clr
