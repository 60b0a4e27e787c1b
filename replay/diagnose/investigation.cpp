#include <cstring>

#include "replay/diagnose/experiments.hpp"
#include "trace/descriptions.hpp"

namespace clr {
namespace {

template <class Word>
void sort_words(Bytes& bytes) {
  std::vector<Word> words(bytes.size() / sizeof(Word));
  std::memcpy(words.data(), bytes.data(), words.size() * sizeof(Word));
  std::ranges::sort(words);
  std::memcpy(bytes.data(), words.data(), words.size() * sizeof(Word));
}

}  // namespace

bool Investigation::runs_whole(const Target& device) const {
  return subject.needs_whole && same_driver_and_device(device.device, suspect()->device);
}

Results Investigation::sorted(Results results) const {
  for (const auto& [root, size] : unordered) {
    if (!results.after.contains(root)) continue;
    Bytes bytes = read_blob(results.after.at(root), testbed.pool);
    (size == 8   ? sort_words<uint64_t>
     : size == 4 ? sort_words<uint32_t>
     : size == 2 ? sort_words<uint16_t>
                 : sort_words<uint8_t>)(bytes);
    results.after[root] = testbed.pool.store(bytes);
  }
  return results;
}

Results Investigation::as_compared(const Target& device, Results results) const {
  if (results.stop) return results;
  return runs_whole(device) ? within_slice(testbed, work(), subject.before, subject.expected, std::move(results))
                            : sorted(std::move(results));
}

Results Investigation::run(const Configuration& device, const std::string& prelude, double timeout) const {
  const Work& launch = runs_whole(device.target) ? subject.launch() : work();
  return as_compared(device.target, testbed.run(device, launch, subject.before, prelude, timeout));
}

void Investigation::conclude(Finding finding) {
  finding.evidence.insert(finding.evidence.end(), evidence.begin(), evidence.end());
  finding.difference = differences.first();
  findings.push_back(std::move(finding));
}

void Investigation::conclude(Cause cause, Conclusion conclusion, Particulars about, std::optional<Fault> place) {
  Finding finding = finding_about(work(), cause, conclusion, std::move(about));
  finding.fault = std::move(place);
  conclude(std::move(finding));
}

}  // namespace clr
