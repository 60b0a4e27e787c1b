// Reads a trace's source, confined and within limits, so that only this process suffers from what is in it:
//   clreplay-reader SCRATCH SECONDS BYTES run PROGRAM [ARGUMENT...]
//   clreplay-reader SCRATCH SECONDS BYTES parse LIBCLANG FILE [ARGUMENT...]

#include <clang-c/Index.h>
#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <string>

#include "replay/sandbox/confined/confine.hpp"

namespace {

constexpr int first_word_of_job = 5;

void lower_limit(int resource, rlim_t most) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min(limit.rlim_cur, most);
  setrlimit(resource, &limit);
}

bool parses(void* library, const char* file, char** arguments, int count) {
  const auto create = reinterpret_cast<decltype(&clang_createIndex)>(dlsym(library, "clang_createIndex"));
  const auto parse =
      reinterpret_cast<decltype(&clang_parseTranslationUnit2)>(dlsym(library, "clang_parseTranslationUnit2"));
  CXTranslationUnit unit = nullptr;
  return parse(create(0, 0), file, arguments, count, nullptr, 0, CXTranslationUnit_KeepGoing, &unit) == CXError_Success;
}

}  // namespace

int main(int count, char** values) {
  if (count <= first_word_of_job) {
    std::fputs("this program is a part of clreplay, and is started by it\n", stderr);
    return 2;
  }
  char** job = values + first_word_of_job;
  const bool is_parsing = std::string(job[-1]) == "parse" && job[1] != nullptr;
  // Before the confinement, so that the libraries that it needs may be anywhere.
  void* libclang = is_parsing ? dlopen(job[0], RTLD_LAZY | RTLD_LOCAL) : nullptr;
  try {
    lower_limit(RLIMIT_CPU, std::stoull(values[2]));
    for (const int resource : {RLIMIT_DATA, RLIMIT_FSIZE}) lower_limit(resource, std::stoull(values[3]));
    clr::confine_if_asked(values[1]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 2;
  }
  if (is_parsing)
    _exit(libclang != nullptr && parses(libclang, job[1], job + 2, count - first_word_of_job - 2) ? 0 : 1);
  execv(job[0], job);
  std::perror("error");
  return 2;
}
