#pragma once

#include "replay/inspect/listing.hpp"
#include "replay/text/terminal.hpp"

namespace clr {

/// Each adds exactly one line.
void add_as_text(Printer& printer, const ListedCommand& command);
void add_as_json(Printer& printer, const ListedCommand& command);
/// The line of add_as_text(), without the number before it.
std::string as_plain_text(const ListedCommand& command);

}  // namespace clr
