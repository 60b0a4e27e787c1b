// Reads a trace's source, confined and within limits, so that only this process suffers from what is in it:
//   clreplay-reader SCRATCH SECONDS BYTES run PROGRAM [ARGUMENT...]
//   clreplay-reader SCRATCH SECONDS BYTES parse LIBCLANG FILE [ARGUMENT...]

#include <clang-c/Index.h>

#include <cstdio>
#include <exception>
#include <string>

#include "replay/os/process.hpp"
#include "replay/sandbox/confined/confine.hpp"

namespace {

constexpr int first_word_of_job = 5;

bool parses(void* library, const char* file, char** arguments, int count) {
  const auto create =
      reinterpret_cast<decltype(&clang_createIndex)>(clr::os::find_symbol(library, "clang_createIndex"));
  const auto parse = reinterpret_cast<decltype(&clang_parseTranslationUnit2)>(
      clr::os::find_symbol(library, "clang_parseTranslationUnit2"));
  CXTranslationUnit unit = nullptr;
  return parse(create(0, 0), file, arguments, count, nullptr, 0, CXTranslationUnit_KeepGoing, &unit) == CXError_Success;
}

}  // namespace

int main(int count, char** values) {
  clr::os::prepare_process();
  if (count <= first_word_of_job) {
    std::fputs("this program is a part of clreplay, and is started by it\n", stderr);
    return 2;
  }
  char** job = values + first_word_of_job;
  const bool is_parsing = std::string(job[-1]) == "parse" && job[1] != nullptr;
  // Before the confinement, so that the libraries that it needs may be anywhere.
  void* libclang = is_parsing ? clr::os::open_library(job[0]) : nullptr;
  try {
    clr::limit_resources(std::stoull(values[2]), std::stoull(values[3]));
    clr::confine_if_asked(values[1]);
    if (!is_parsing) clr::become_program({job, values + count});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 2;
  }
  std::_Exit(libclang != nullptr && parses(libclang, job[1], job + 2, count - first_word_of_job - 2) ? 0 : 1);
}
