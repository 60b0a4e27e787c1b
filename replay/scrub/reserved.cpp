#include "replay/scrub/reserved.hpp"

#include <unordered_set>

#include "replay/source/libclang.hpp"
#include "replay/source/tokens.hpp"
#include "replay/source/value_type.hpp"
#include "trace/os/file.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr std::string_view keywords =
    "asm auto bool break case char const constant continue default defined do double else enum extern false float for "
    "generic global goto half if inline int kernel local long main pipe private read_only read_write register restrict "
    "return short signed sizeof static struct switch true typedef typeof uniform union unsigned vec_step void volatile "
    "while write_only lo hi even odd printf to_global to_local to_private read_pipe write_pipe reserve_read_pipe "
    "reserve_write_pipe commit_read_pipe commit_write_pipe get_pipe_num_packets get_pipe_max_packets enqueue_kernel "
    "get_kernel_work_group_size get_kernel_preferred_work_group_size_multiple kernel_exec size_t ptrdiff_t sampler_t "
    "event_t clk_event_t queue_t reserve_id_t NULL FP_FAST_FMA FP_FAST_FMAF FP_FAST_FMA_HALF "
    // Attributes, which a macro can carry far from their __attribute__.
    "aligned always_inline annotate cold convergent endian ext_vector_type flatten hot max_work_group_size may_alias "
    "noduplicate "
    "noinline nosvm nounroll opencl_unroll_hint optnone overloadable packed pure reqd_work_group_size unroll unused "
    "used "
    "vec_type_hint vector_size weak work_group_size_hint amdgpu_flat_work_group_size amdgpu_waves_per_eu";

std::unordered_set<std::string> built_in_words() {
  const std::vector<std::string> listed = split(keywords, ' ');
  std::unordered_set<std::string> words(listed.begin(), listed.end());
  if (libclang() == nullptr) return words;
  for (const char* header : {"/include/opencl-c-base.h", "/include/opencl-c.h"}) {
    const Tokens tokens = tokenise(read_whole_file(libclang()->resource_folder + header).value_or(""));
    // The names of parameters and fields are free for a program to use.
    int parentheses = 0;
    for (size_t at = 0; at < tokens.size(); ++at) {
      const Token& token = tokens[at];
      parentheses += token == "(" ? 1 : token == ")" ? -1 : 0;
      if (token.kind == TokenKind::word && (parentheses <= 0 || token.text.ends_with("_t"))) words.insert(token.text);
      const Tokens directive = words_of_directive(token);
      if (directive.size() > 1 && directive[0] == "define") words.insert(directive[1].text);
    }
  }
  return words;
}

bool is_swizzle(std::string_view word) {
  const auto is_made_of = [&](size_t from, const char* letters) {
    return word.find_first_not_of(letters, from) == std::string::npos;
  };
  if (word.size() <= 4 && (is_made_of(0, "xyzw") || is_made_of(0, "rgba"))) return true;
  return word.size() > 1 && (word[0] == 's' || word[0] == 'S') && is_made_of(1, "0123456789abcdefABCDEF");
}

}  // namespace

bool is_reserved_word(const std::string& word) {
  static const std::unordered_set<std::string> built_in = built_in_words();
  for (const char* prefix : {"__", "cl_", "CL_", "CLK_", "intel_", "amd_", "arm_", "qcom_", "img_", "_Pragma", "_Bool",
                             "_Atomic", "_Static_assert", "_Generic", "_Align", "_Noreturn", "_Float"}) {
    if (word.starts_with(prefix)) return true;
  }
  return built_in.contains(word) || is_swizzle(word) || built_in_type(word) ||
         (word.ends_with("_t") && word.starts_with("image")) ||
         (word.starts_with("atomic_") && built_in_type(word.substr(7)));
}

}  // namespace clr
