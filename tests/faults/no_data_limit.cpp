// Linked into the reader when it is built with AddressSanitizer, whose terabytes of shadow memory count as data. Under
// the reader's limit on its data, it could allocate nothing more.

#include <sys/resource.h>

extern "C" int __real_setrlimit(int resource, const rlimit* limit);

extern "C" int __wrap_setrlimit(int resource, const rlimit* limit) {
  return resource == RLIMIT_DATA ? 0 : __real_setrlimit(resource, limit);
}
