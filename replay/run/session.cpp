#include "replay/run/session.hpp"

#include "replay/run/local_session.hpp"
#include "replay/run/remote/remote_session.hpp"

namespace clr {

void Session::take_record(Record&& record) {
  if (auto* stop = std::get_if<Stop>(&record)) {
    stop_ = std::move(*stop);
  } else if (options_.on_record && (annotated_command(record) != 0 || std::holds_alternative<Note>(record))) {
    options_.on_record(std::move(record));
  }
}

std::unique_ptr<Session> start_session(const Target& target, SessionOptions options) {
  if (target.driver.is_remote()) return remote::start_session(target, std::move(options));
  return std::make_unique<LocalSession>(target.driver, target.index, std::move(options));
}

}  // namespace clr
