#include "jit/backend.hpp"

#include <cstdlib>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "jit/interpreter.hpp"
#include "jit/x86_backend.hpp"

namespace weir::ir {

BackendKind backend_from_environment() {
  const char* variable = std::getenv("WEIR_KERNELS");
  const std::string_view name = variable == nullptr ? "" : variable;
  if (name.empty() || name == "native") return BackendKind::Native;
  if (name == "interpreted") return BackendKind::Interpreted;
  fail_at({}, fmt::format("WEIR_KERNELS must be 'native' or 'interpreted', but is '{}'", name));
}

std::unique_ptr<Backend> make_backend([[maybe_unused]] BackendKind kind, [[maybe_unused]] const void* context,
                                      [[maybe_unused]] Log& log) {
#ifdef __x86_64__
  if (kind == BackendKind::Native) return make_x86_backend(context, log);
#endif
  return make_interpreter();
}

}  // namespace weir::ir
