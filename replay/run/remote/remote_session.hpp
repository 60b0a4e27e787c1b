#pragma once

#include "replay/run/session.hpp"

namespace clr::remote {

/// A session whose worker runs on another machine. The far end supervises it there, so a crash or a hang is found where
/// it happens, and is never inferred from the connection.
std::unique_ptr<Session> start_session(const Target& target, SessionOptions options);

}  // namespace clr::remote
