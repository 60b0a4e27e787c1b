#include "replay/checks/case_checks.hpp"

#include "replay/checks/arithmetic.hpp"
#include "replay/checks/device_checker.hpp"
#include "replay/checks/ordering.hpp"
#include "trace/opencl.hpp"

namespace clr {
namespace {

bool has_one_order(const TestCase& test) {
  size_t queues = 0;
  for (const Step& step : test.steps) {
    const auto* queue = step.as<CreateQueue>();
    if (queue != nullptr && (++queues > 1 || (queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0))
      return false;
    if (step.as<Map>() != nullptr || step.as<HostStore>() != nullptr || step.as<HostLoad>() != nullptr) return false;
  }
  return true;
}

/// Work can only be read from a trace.
class CaseTrace {
 public:
  CaseTrace(const TestCase& test, const ChunkSource& chunks) {
    const std::string path = scratch_.file("case.cltrace");
    write_case(test, {}, {}, chunks, File::claim(path).value());
    trace_.emplace(path);
  }
  const TraceFile& file() const { return *trace_; }

 private:
  ScratchFolder scratch_;
  std::optional<TraceFile> trace_;
};

std::vector<Fault> ordering_faults(const TestCase& test, const ChunkSource& chunks) {
  if (has_one_order(test)) return {};
  const CaseTrace trace(test, chunks);
  WorkReader reader(trace.file());
  UnorderedUses uses;
  std::vector<Fault> faults;
  for (Work work; reader.next(work);) {
    for (const auto& [command, access] : work.open_maps)
      faults.push_back({FaultKind::use_while_mapped, access.memory->label()});
    const FaultKind kind = work.timing.is_hosts() ? FaultKind::unordered_host_use : FaultKind::unordered_use;
    for (const UnorderedUses::Use& use : uses.follow(work))
      faults.push_back({kind, root_of(use.access.memory)->label()});
  }
  return faults;
}

}  // namespace

std::vector<Fault> prepare_checks(TestCase& test, const std::set<FaultKind>& arithmetic, const ChunkSource& chunks) {
  std::vector<Fault> faults = ordering_faults(test, chunks);
  uint32_t first_site = 0;
  for (const Id program : test.editable) {
    const std::string source = test.source(program);
    const std::optional<Syntax> syntax = parse_syntax(source, test.build_options(program));
    if (!syntax) continue;
    for (const std::string& diagnostic : syntax->diagnostics)
      faults.push_back({FaultKind::compiler_diagnostic, diagnostic});
    if (const auto checked = with_arithmetic_checks(*syntax, {arithmetic, {}, first_site}))
      test.creation(program)->as<CreateProgram>()->content = Blob::holding(bytes_of(*checked));
    first_site += static_cast<uint32_t>(source.size());
  }
  return faults;
}

Examination probe_case(const TestCase& test, const BenchContext& benches, const Configuration& device,
                       const CompareOptions& compare) {
  const CaseTrace trace(test, benches.pool);
  ChunkPool pool(trace.file());
  const BenchContext context{pool, benches.made_for, benches.timeout, benches.heartbeat};
  DeviceChecker checker(context, device, {}, {.compare = compare});
  WorkReader reader(trace.file());
  State state;
  Examination all;
  for (Work work; reader.next(work) && all.coverage.is_full();) {
    if (work.is_launch()) {
      Examination found = checker.examine(work, state, Baseline::none);
      std::ranges::move(found.faults, std::back_inserter(all.faults));
      all.coverage = std::move(found.coverage);
    }
    checker.add_for_effect(work);
    const Results results = checker.rig().run(state).results;
    if (results.stop) all.coverage.omissions.push_back({Omission::Kind::replay_stops, results.stop->reason});
    advance(state, results, {&work, 1});
  }
  return all;
}

}  // namespace clr
