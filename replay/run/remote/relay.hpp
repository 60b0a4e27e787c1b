#pragma once

#include "replay/run/remote/messages.hpp"
#include "replay/run/session.hpp"

namespace clr::remote {

/// Runs a session of the near end in a worker of this machine, until the run stops or the near end is done with it.
void relay_session(Link& link, ConversationId conversation, const Target& target, SessionOptions options,
                   bool is_timed);

}  // namespace clr::remote
