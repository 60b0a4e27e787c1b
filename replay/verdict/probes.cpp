#include "replay/verdict/probes.hpp"

#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {

bool Probes::fill_shows(const Side& side) {
  add(side);
  if (views_.empty()) return false;
  return compare_traces(views_[0].plain, views_[0].poisoned, {}, {{.exact = true}, {{"", ValueType::bytes()}}})
             .different > 0;
}

std::vector<ProbeView> Probes::run(const Side& expected, const Side& actual) {
  add(actual);
  add(expected);
  // A witness stands in for the expected side, so it gets that side's options.
  const OpenTrace& trace = *expected.source;
  const FlagChange flags = expected.configuration ? expected.configuration->flags : FlagChange();
  if (devices_.empty()) {
    if (const auto cpu = catalog_.find_cpu()) add(trace, {*cpu}, nullptr);
  }
  const auto is_second = [&](const Device& each) { return !same_platform(each, devices_.front()); };
  const auto witnesses = [&](const Target& each) { return add(trace, {each, flags}, nullptr); };
  if (devices_.empty()) {
    warnings_.add("no device here can run the trace, so bytes that no kernel wrote cannot be told from differences");
  } else if (std::ranges::none_of(devices_, is_second) &&
             std::ranges::none_of(catalog_.other_cpus(devices_), witnesses)) {
    Configuration unoptimised{probed_.front().target, flags};
    unoptimised.flags.add += " -cl-opt-disable";
    const bool ran = add(trace, unoptimised, nullptr);
    warnings_.add(formatted(
        "with no second implementation that can run the trace, what kernels leave unwritten was learnt on {} alone{}",
        device_label(devices_.front()), ran ? ", unoptimised too" : ""));
  }
  return views_;
}

void Probes::add(const Side& side) {
  if (side.configuration) {
    add(*side.source, *side.configuration, &side.view);
  } else if (side.source->survey.device) {
    if (const auto target = catalog_.find_recorded(*side.source->survey.device)) add(*side.source, {*target}, nullptr);
  }
}

bool Probes::add(const OpenTrace& trace, const Configuration& configuration, const TraceView* plain) {
  if (!tried_.insert({&trace, configuration.target.driver.library + configuration.label()}).second) return false;
  const auto run_with = [&](uint8_t fill) -> std::optional<TraceView> {
    const Run& run = runs_.emplace_back(trace, configuration, RunOptions{options_.timeout, {fill}});
    return run.facts().stop ? std::nullopt : std::optional(TraceView{&run.result(), &run.chunks()});
  };
  try {
    const auto poisoned = run_with(poison_fill);
    const auto zeroed = plain != nullptr || !poisoned ? std::optional<TraceView>() : run_with(plain_fill);
    if (!poisoned || (plain == nullptr && !zeroed)) return false;
    views_.push_back({zeroed ? *zeroed : *plain, *poisoned, &trace == &expected_});
  } catch (const MissingFeature&) {
    return false;
  }
  devices_.push_back(configuration.target.device);
  probed_.push_back(configuration);
  return true;
}

}  // namespace clr
