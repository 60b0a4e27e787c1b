#pragma once

// Each target takes any bytes. It may throw Error, as a command that refuses its input does, and nothing else: any
// other exception, a crash, a sanitizer's report or a broken promise is a finding.

#include <map>

#include "trace/types.hpp"

namespace clr::fuzz {

void container(ByteSpan input);
void records(ByteSpan input);
void options(ByteSpan input);
void includes(ByteSpan input);
void checker(ByteSpan input);
void source(ByteSpan input);
void archive(ByteSpan input);

inline constexpr size_t readers_of_records = 5;

using Target = void (*)(ByteSpan);
inline const std::map<std::string, Target> targets{{"container", container}, {"records", records}, {"options", options},
                                                   {"includes", includes},   {"checker", checker}, {"source", source},
                                                   {"archive", archive}};

/// Throws std::logic_error.
void expect(bool holds, const char* promise);

}  // namespace clr::fuzz
