#include "replay/reduce/flatten.hpp"

#include "replay/run/preprocess.hpp"

namespace clr {

TestCase flattened(TestCase test, Id program, const BenchContext& benches, const Configuration& compiler) {
  Tracker tracker;
  ProgramRef built;
  for (Step& step : test.steps) {
    tracker.apply(step);
    auto* build = step.as<Build>();
    if (build == nullptr || build->program != program) continue;
    if (built) throw Error("it is built more than once");
    built = *tracker.find<ProgramRef>(program);
    *build = without_preprocessing(*build);
  }
  Tokens tokens = tokenise(preprocessed(*built, benches, compiler));
  std::erase_if(tokens, is_line_marker);
  for (Token& token : tokens) {
    // A C preprocessor leaves the macros in a pragma, whose definitions are now gone.
    const Tokens words = words_of_directive(token);
    const auto is_name = [](const Token& word) { return word.kind == TokenKind::word; };
    if (words.size() > 2 && words[1] == "unroll" && std::any_of(words.begin() + 2, words.end(), is_name))
      token.text = "#pragma unroll";
  }
  test.set_source(program, std::move(tokens));
  test.editable.insert(program);
  return test;
}

}  // namespace clr
