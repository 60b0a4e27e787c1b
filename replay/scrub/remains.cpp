// What a scrubbed copy still gives away, found by a search that knows nothing of how it was scrubbed.

#include <unordered_set>

#include "replay/os/interrupt.hpp"
#include "replay/scrub/mask.hpp"
#include "replay/scrub/scrub.hpp"
#include "replay/state/describe.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// Shorter names turn up in noise by chance.
constexpr size_t shortest_sought_in_data = 5;

enum class Content : uint8_t { text, data };

class RemainsSearch {
 public:
  RemainsSearch(const TraceFile& copy, Scrubbed& scrubbed) : copy_(copy), remaining_(scrubbed.remaining) {
    for (const std::string& user : scrubbed.users) sought_.emplace(user, formatted("the name \"{}\"", user));
    for (const std::string& place : scrubbed.places) sought_.emplace(lower_case(place), "the path " + place);
  }

  void search(ByteSpan bytes, Content content, const std::function<std::string()>& where) {
    if (sought_.empty()) return;
    const std::string text = lower_case(chars_of(bytes));
    std::erase_if(sought_, [&](const auto& entry) {
      const auto& [word, description] = entry;
      if (content == Content::data && word.size() < shortest_sought_in_data) return false;
      if (!holds_word(chars_of(bytes), text, word)) return false;
      remaining_.add(formatted("{}, first in {}", description, where()));
      return true;
    });
  }

  void search(const Blob& blob, Content content, const std::function<std::string()>& where) {
    search(blob.bytes, content, where);
    Bytes window;
    Bytes chunk;
    for (const Hash& name : blob.chunks) {
      throw_if_interrupted();
      if (sought_.empty() || !searched_.insert(name).second || !copy_.read_chunk(name, chunk)) continue;
      // With the end of the last, for what lies across the two.
      constexpr size_t overlap = 512;
      window.erase(window.begin(), window.end() - static_cast<ptrdiff_t>(std::min(window.size(), overlap)));
      window.insert(window.end(), chunk.begin(), chunk.end());
      search(window, content, where);
    }
  }

 private:
  static bool holds_word(std::string_view text, const std::string& lowered, const std::string& word) {
    for (size_t at = lowered.find(word); at != std::string::npos; at = lowered.find(word, at + 1)) {
      if (word.size() >= shortest_sought_in_data || is_whole_word(text, {at, at + word.size()})) return true;
    }
    return false;
  }

  const TraceFile& copy_;
  Remarks& remaining_;
  std::map<std::string, std::string> sought_;  ///< In lower case, with what to call each.
  std::unordered_set<Hash, HashHasher> searched_;
};

}  // namespace

void find_remains(const OpenTrace& copy, Scrubbed& scrubbed) {
  RemainsSearch remains(copy.file, scrubbed);
  Encoder encoder;
  const Facts& facts = copy.survey.facts;
  std::vector<Record> descriptions{facts.origin};
  descriptions.insert(descriptions.end(), facts.devices.begin(), facts.devices.end());
  descriptions.insert(descriptions.end(), facts.notes.begin(), facts.notes.end());
  if (facts.stop) descriptions.emplace_back(*facts.stop);
  if (facts.fault_summary) descriptions.emplace_back(*facts.fault_summary);
  for (const Record& record : descriptions)
    remains.search(encoder.encode(record), Content::text, [] { return "the descriptions of the run and its devices"; });

  Tracker tracker;
  StepReader reader(copy.file);
  for (Step step; reader.next(step);) {
    const Effects& effects = tracker.apply(step);
    const auto command = [&] { return describe(step, effects); };
    const auto* program = step.as<CreateProgram>();
    const bool is_text = (program != nullptr && program->form == ProgramForm::source) || step.as<Build>() != nullptr ||
                         step.as<CreateKernel>() != nullptr;
    const Content content = is_text ? Content::text : Content::data;
    remains.search(encoder.encode_command(step.command), content, command);
    for (const Parameter& parameter : step.parameters)
      remains.search(bytes_of(parameter.type + " " + parameter.name), Content::text, command);
    for (const Blob* blob : blobs_of(step.command)) remains.search(*blob, content, command);
    for (const auto* data : {&step.upload, &step.readback}) {
      if (*data) remains.search(**data, Content::data, [&] { return "the data of " + command(); });
    }
  }
}

}  // namespace clr
