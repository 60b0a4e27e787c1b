#pragma once

// The parts of a report's page. Each has a bound on its size, and says what it leaves out.

#include "replay/page/frame.hpp"
#include "replay/report/finding_text.hpp"
#include "replay/verdict/verdict.hpp"

namespace clr {

struct ShownFile {
  std::optional<std::string> name;
  const Blob* content;
  const Build* build;
};

/// They point into the program. None if it has no source.
std::vector<ShownFile> files_of(const ProgramRef& program);
std::vector<std::string_view> source_lines(std::string_view text);
/// The files that hold the lines, folded but for their surroundings; with no lines, the file that defines the kernel.
/// `kernel` may be empty.
Markup source_markup(const ProgramRef& program, const std::string& kernel, const std::vector<SourceLine>& lines,
                     const ChunkSource& chunks, size_t budget);

/// The source with a work-item's values beside it, to step through. Empty if there are no steps.
Markup steps_markup(const Stepping& stepping, const ChunkSource& chunks, size_t budget);
/// The expression at the turning point, and its operands.
Markup turning_markup(const Stepping& stepping);

/// Expected, actual and error as pictures.
Markup pictures_markup(const ValueComparison& values);
/// The first few that differ, and how large the errors are.
Markup errors_markup(const ValueComparison& values);

/// Plots of each buffer, with one side below the other.
Markup histories_markup(const std::vector<History>& histories);

struct DeviceColumn {
  std::string heading;
  std::optional<Device> device;
  Origin origin;
};

Markup devices_markup(const DeviceColumn& first, const DeviceColumn& second);

/// A searchable list. A long one is summarised, except near its ends and the noted commands.
Markup commands_markup(const OpenTrace& trace, const std::map<CommandNumber, std::string>& notes, size_t budget);

}  // namespace clr
