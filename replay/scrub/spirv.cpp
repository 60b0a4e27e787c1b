#include "replay/scrub/spirv.hpp"

#include <cstring>

#include "trace/text.hpp"

namespace clr {

std::optional<Bytes> without_debug_text(ByteSpan module, const std::function<std::string(std::string_view)>& mask) {
  constexpr uint32_t magic = 0x07230203;
  constexpr size_t header_words = 5;
  constexpr uint32_t largest_half = 0xffff;
  enum : uint32_t { source_continued = 2, source = 3, string = 7, module_processed = 330 };
  std::vector<uint32_t> words(module.size() / sizeof(uint32_t));
  if (words.size() < header_words || module.size() % sizeof(uint32_t) != 0) return std::nullopt;
  std::memcpy(words.data(), module.data(), module.size());
  if (words[0] != magic) return std::nullopt;

  std::vector<uint32_t> result(words.begin(), words.begin() + header_words);
  for (std::span<const uint32_t> rest = std::span(words).subspan(header_words); !rest.empty();) {
    const uint32_t code = rest[0] & largest_half;
    const size_t length = rest[0] >> 16;
    if (length == 0 || length > rest.size()) return std::nullopt;
    std::vector<uint32_t> instruction(rest.begin(), rest.begin() + static_cast<ptrdiff_t>(length));
    rest = rest.subspan(length);
    if (code == source_continued || code == module_processed) continue;
    // The language and its version, without a file or its text.
    if (code == source) instruction.resize(std::min<size_t>(length, 3));
    if (code == string && length > 2) {
      const std::string_view letters(reinterpret_cast<const char*>(&instruction[2]), (length - 2) * sizeof(uint32_t));
      const std::string_view old_text = letters.substr(0, letters.find('\0'));
      // Debug information may hold a whole source as a string.
      const std::string text = contains(old_text, "\n") ? "" : mask(old_text);
      instruction.resize(2);
      instruction.resize(2 + text.size() / sizeof(uint32_t) + 1);
      std::memcpy(&instruction[2], text.data(), text.size());
    }
    if (instruction.size() > largest_half) return std::nullopt;
    instruction[0] = static_cast<uint32_t>(instruction.size()) << 16 | code;
    result.insert(result.end(), instruction.begin(), instruction.end());
  }
  return copy_bytes(result.data(), result.size() * sizeof(uint32_t));
}

}  // namespace clr
