#include "replay/run/inputs.hpp"

#include "replay/state/describe.hpp"
#include "trace/text.hpp"

namespace clr {

std::optional<Work> run_up_to(NumberRange launches, WorkReader& reader, Bench& bench, ChunkPool& pool, State& state,
                              const std::function<void(CommandNumber)>& on_progress) {
  constexpr size_t works_between_states = 1024;
  std::vector<Work> works;
  for (Work work; reader.next(work);) {
    on_progress(work.step.number);
    const bool has_arrived = launches.holds(work.effects.launch);
    if (has_arrived || works.size() == works_between_states) {
      const Results results = bench.run(works, state);
      if (results.stop)
        throw Error(formatted("the inputs cannot be computed on {}: at {}, {}; --device chooses another",
                              bench.configuration().label(), describe_command(pool.trace(), results.stop->command),
                              results.stop->reason));
      advance(state, results, works);
      pool.keep_only({&state});
      works.clear();
    }
    if (has_arrived) return work;
    if (work.step.as<Read>() == nullptr) works.push_back(std::move(work));
  }
  return std::nullopt;
}

}  // namespace clr
