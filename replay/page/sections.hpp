#pragma once

// The parts of a report's page. Each has a bound on its size, and says what it leaves out.

#include "replay/page/frame.hpp"
#include "replay/report/finding_text.hpp"
#include "replay/verdict/verdict.hpp"

namespace clr {

/// The files that hold the lines, folded but for their surroundings; with no lines, the file that defines the kernel.
/// `kernel` may be empty.
Markup source_markup(const ProgramRef& program, const std::string& kernel, const std::vector<SourceLine>& lines,
                     const ChunkSource& chunks, size_t budget);

/// Expected, actual and error as pictures.
Markup pictures_markup(const ValueComparison& values);
/// The first few that differ, and how large the errors are.
Markup errors_markup(const ValueComparison& values);

/// A searchable list. A long one is summarised, except near its ends and the noted commands.
Markup commands_markup(const OpenTrace& trace, const std::map<CommandNumber, std::string>& notes, size_t budget);

}  // namespace clr
