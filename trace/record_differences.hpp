#pragma once

// A filter that makes loops compress. From one turn to the next, ids and arguments mostly stay or count up, so each
// short record is replaced by its difference from the last one like it, and the turns become the same bytes.

#include "trace/types.hpp"

namespace clr {

/// Both buffers need this many bytes beyond the records, as the work is done in whole vectors.
inline constexpr size_t record_padding = 16;

/// Both throw Error unless `from` is whole records.
void subtract_records(ByteSpan from, uint8_t* to);
void add_records(ByteSpan from, uint8_t* to);

}  // namespace clr
