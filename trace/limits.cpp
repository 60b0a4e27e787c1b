#include "trace/limits.hpp"

#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {

void Ceiling::refuse(uint64_t amount) const {
  throw Error(formatted("{} {}, and the limit is {}", amount, what, most));
}

}  // namespace clr
