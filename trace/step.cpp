#include "trace/step.hpp"

namespace clr {

void Step::drop_annotations() {
  returned = upload_is_provisional = source_changed = false;
  outcome.reset();
  upload.reset();
  readback.reset();
  parameters.clear();
}

void annotate(Step& step, Record&& annotation) {
  if (auto* outcome = std::get_if<Outcome>(&annotation)) step.outcome = std::move(*outcome);
  if (auto* signature = std::get_if<Signature>(&annotation)) step.parameters = std::move(signature->parameters);
  if (auto* payload = std::get_if<Payload>(&annotation)) {
    if (payload->role == PayloadRole::readback) {
      step.readback = std::move(payload->data);
    } else {
      const bool was_final = step.upload && !step.upload_is_provisional;
      step.upload = std::move(payload->data);
      step.upload_is_provisional = payload->role == PayloadRole::provisional_upload;
      step.source_changed = was_final && step.upload_is_provisional;
    }
  }
}

std::vector<Record> records_of(Step step) {
  std::vector<Record> records;
  records.emplace_back(std::move(step.command));
  if (step.outcome) records.emplace_back(Outcome{step.number, step.outcome->status, std::move(step.outcome->log)});
  if (!step.parameters.empty()) records.emplace_back(Signature{step.number, std::move(step.parameters)});
  if (step.upload) {
    if (step.source_changed) records.emplace_back(Payload{step.number, PayloadRole::upload, *step.upload});
    const auto role = step.upload_is_provisional ? PayloadRole::provisional_upload : PayloadRole::upload;
    records.emplace_back(Payload{step.number, role, std::move(*step.upload)});
  }
  if (step.readback) records.emplace_back(Payload{step.number, PayloadRole::readback, std::move(*step.readback)});
  if (step.returned) records.emplace_back(Command(Await{step.number}));
  return records;
}

}  // namespace clr
