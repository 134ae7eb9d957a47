#include "jit/backend.hpp"

#include <cstdlib>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "jit/interpreter.hpp"
#include "jit/passes.hpp"
#include "jit/x86_backend.hpp"

namespace weir::ir {
namespace {

// Runs the passes over each program before another back end gets it.
class Optimizer final : public Backend {
 public:
  explicit Optimizer(std::unique_ptr<Backend> backend) : backend_(std::move(backend)) {}

  Code compile(Program program) override {
    fold_and_share(program);
    remove_dead_code(program);
    prefetch_records(program);
    return backend_->compile(std::move(program));
  }

 private:
  std::unique_ptr<Backend> backend_;
};

}  // namespace

BackendKind backend_from_environment() {
  const char* variable = std::getenv("WEIR_KERNELS");
  const std::string_view name = variable == nullptr ? "" : variable;
  if (name.empty() || name == "native") return BackendKind::Native;
  if (name == "interpreted") return BackendKind::Interpreted;
  if (name == "plain") return BackendKind::Plain;
  fail_at({}, fmt::format("WEIR_KERNELS must be 'native', 'interpreted' or 'plain', but is '{}'", name));
}

std::unique_ptr<Backend> make_backend(BackendKind kind, [[maybe_unused]] const void* context,
                                      [[maybe_unused]] Log& log) {
  std::unique_ptr<Backend> backend = make_interpreter();
#ifdef __x86_64__
  if (kind != BackendKind::Interpreted) backend = make_x86_backend(context, log);
#endif
  if (kind == BackendKind::Plain) return backend;
  return std::make_unique<Optimizer>(std::move(backend));
}

}  // namespace weir::ir
