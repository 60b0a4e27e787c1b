#include "trace/records.hpp"

namespace clr {

CommandNumber annotated_command(const Record& record) {
  if (const auto* payload = std::get_if<Payload>(&record)) return payload->command;
  if (const auto* outcome = std::get_if<Outcome>(&record)) return outcome->command;
  if (const auto* signature = std::get_if<Signature>(&record)) return signature->command;
  return 0;
}

bool takes_number(const Record& record) {
  const auto* command = std::get_if<Command>(&record);
  return command != nullptr && !std::holds_alternative<Await>(*command);
}

}  // namespace clr
