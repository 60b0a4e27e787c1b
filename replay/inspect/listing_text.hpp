#pragma once

#include "replay/inspect/listing.hpp"
#include "replay/report/terminal.hpp"

namespace clr {

/// Each adds exactly one line.
void add_as_text(Printer& printer, const ListedCommand& command);
void add_as_json(Printer& printer, const ListedCommand& command);

}  // namespace clr
