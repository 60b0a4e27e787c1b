#include "replay/reduce/compact.hpp"

#include "replay/reduce/pass.hpp"
#include "replay/source/syntax.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// In elements. It is a prime, so that arrays which lie a power of two apart do not fold onto each other.
constexpr uint64_t kept_elements = 4099;

struct LargeBuffer {
  Id id = 0;
  uint32_t argument = 0;
  Blob content;
  uint64_t element_size = 1;

  uint64_t elements() const { return content.size / element_size; }
  uint64_t element_at(double position) const {
    return static_cast<uint64_t>(position * static_cast<double>(elements()));
  }
  Bytes part(uint64_t first, uint64_t count, const ChunkPool& pool) const {
    Bytes bytes(std::min(count, elements() - first) * element_size);
    read_blob(content, pool, first * element_size, {bytes.data(), bytes.size()});
    return bytes;
  }
};

std::vector<LargeBuffer> large_buffers(TestCase& test, const ChunkPool& pool) {
  std::vector<LargeBuffer> found;
  for (const Step& step : test.steps) {
    const auto* argument = step.as<SetArg>();
    const Step* made = argument != nullptr && argument->object != 0 ? test.creation(argument->object) : nullptr;
    if (made == nullptr || made->as<CreateBuffer>() == nullptr || !made->upload) continue;
    const LargeBuffer buffer{argument->object, argument->index, *made->upload,
                             element_type(test, argument->object, pool).size};
    if (buffer.elements() > 16 * kept_elements) found.push_back(buffer);
  }
  return found;
}

void replace_content(TestCase& test, Id buffer, const Bytes& content, ChunkPool& pool) {
  Step& made = *test.creation(buffer);
  made.as<CreateBuffer>()->size = content.size();
  made.upload = pool.store(content);
  for (Step& step : test.steps) {
    if (auto* read = step.as<Read>(); read != nullptr && read->from.memory == buffer)
      read->shape = Shape::linear(content.size());
  }
}

/// Makes the slice the start of the launch, and the bytes at its position the start of each buffer.
TestCase moved_to_start(TestCase test, double position, uint64_t elements, ChunkPool& pool) {
  for (const LargeBuffer& buffer : large_buffers(test, pool))
    replace_content(test, buffer.id, buffer.part(buffer.element_at(position), elements, pool), pool);
  for (Step& step : test.steps) {
    if (auto* launch = step.as<Launch>()) launch->offset = {};
  }
  return test;
}

/// Kernels mostly use the start of a buffer, the part at their own position, and its mirror image.
Bytes folded_content(const LargeBuffer& buffer, double position, const ChunkPool& pool) {
  Bytes folded(kept_elements * buffer.element_size);
  const auto lay_over = [&](uint64_t centre, uint64_t reach) {
    const uint64_t first = centre - std::min(centre, reach);
    const Bytes part = buffer.part(first, centre + reach - first, pool);
    for (uint64_t at = 0; at < part.size(); ++at) folded[(first * buffer.element_size + at) % folded.size()] = part[at];
  };
  const uint64_t own = buffer.element_at(position);
  lay_over(own, kept_elements);
  lay_over(buffer.elements() - own, kept_elements / 8);
  lay_over(0, kept_elements / 16);
  lay_over(own, kept_elements / 16);
  return folded;
}

/// Takes every index into a large buffer modulo its new length. Nothing if the kernel does more with one than index it.
std::optional<TestCase> folded(TestCase test, double position, ChunkPool& pool) {
  const auto made =
      std::ranges::find_if(test.steps, [](const Step& step) { return step.as<CreateKernel>() != nullptr; });
  const CreateKernel kernel = *made->as<CreateKernel>();
  if (!test.editable.contains(kernel.program)) return std::nullopt;
  const std::optional<Syntax> syntax = parse_syntax(test.source(kernel.program), test.build_options(kernel.program));
  if (!syntax) return std::nullopt;
  const auto function = std::ranges::find_if(syntax->nodes, [&](const Node& node) {
    return node.kind == NodeKind::function && syntax->body(node) != nullptr && syntax->name_of(node) == kernel.name;
  });
  if (function == syntax->nodes.end()) return std::nullopt;
  std::map<size_t, std::string> insertions;
  for (const LargeBuffer& buffer : large_buffers(test, pool)) {
    for (const size_t use : syntax->parameters(*function).at(buffer.argument)->uses) {
      const Node& subscript = *syntax->parent(syntax->nodes[use]);
      if (subscript.kind != NodeKind::subscript || subscript.children[0] != use) return std::nullopt;
      const Node& index = syntax->child(subscript, 1);
      insertions[index.begin] += "(";
      insertions[index.end] += formatted(") % {}", kept_elements);
    }
    replace_content(test, buffer.id, folded_content(buffer, position, pool), pool);
  }
  std::string source = test.source(kernel.program);
  for (auto each = insertions.rbegin(); each != insertions.rend(); ++each)
    source.insert(syntax->tokens[each->first].offset, each->second);
  test.set_source(kernel.program, tokenise(source));
  return test;
}

}  // namespace

std::vector<TestCase> compactions(const TestCase& test, double position, ChunkPool& pool) {
  std::vector<TestCase> all{moved_to_start(test, position, kept_elements, pool)};
  if (std::optional<TestCase> small = folded(test, position, pool)) all.push_back(std::move(*small));
  // A stencil reaches a row or a plane further.
  all.push_back(moved_to_start(test, position, 16 * kept_elements, pool));
  return all;
}

}  // namespace clr
