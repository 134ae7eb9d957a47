#include "connectors/network/run_to_end.hpp"

#include <optional>

namespace weir::net {
namespace {

Task<> record_outcome(Task<> task, std::optional<std::exception_ptr>& outcome) {
  try {
    co_await std::move(task);
    outcome.emplace();
  } catch (...) {
    outcome = std::current_exception();
  }
}

}  // namespace

std::exception_ptr run_to_end(asio::io_context& context, Task<> task) {
  std::optional<std::exception_ptr> outcome;
  spawn(context.get_executor(), record_outcome(std::move(task), outcome));
  while (!outcome) context.run_one();
  return *outcome;
}

}  // namespace weir::net
