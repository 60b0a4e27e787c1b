#pragma once

// Writing a trace that stands alone from the steps of another.

#include "replay/survey/survey.hpp"
#include "trace/writer.hpp"

namespace clr {

/// The origin, the devices and the fault's summary: a file that loses its end still has them.
void write_opening_facts(Writer& writer, const Facts& facts);
/// With every chunk that it names.
void write_step(Writer& writer, Step step, const ChunkSource& chunks);
/// The notes and the stop.
void write_closing_facts(Writer& writer, const Facts& facts);

/// Every step, through `edit` if there is one, between the given facts. The copy says what the original lacks.
void copy_trace(const OpenTrace& trace, Facts facts, Writer& writer, const std::function<void(Step&)>& edit = {});

/// Says in a recording how its application failed. That takes a copy, so a large trace is left as it is, and so is one
/// that cannot be copied.
void note_ending(const std::string& path, const std::string& ending);

/// The origin of a replay of that trace, on a system that `here` describes. It carries the application's story on.
Origin replayed_origin(const Facts& of, Origin here);

}  // namespace clr
