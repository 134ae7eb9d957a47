#include "base/assert.hpp"

#include <cstdio>
#include <cstdlib>

namespace weir {

void fail_assertion(const char* condition, const char* invariant, const char* file, int line) {
  std::fprintf(stderr, "error: a fault in Weir has broken the rule that %s\n  %s:%d: %s\n", invariant, file,
               line, condition);
  std::abort();
}

}  // namespace weir
