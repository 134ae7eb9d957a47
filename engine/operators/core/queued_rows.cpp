#include "operators/core/queued_rows.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "plan/plan.hpp"
#include "weir/error.hpp"

namespace weir {

// One input step may legitimately publish a row for each one in the state, as when a window closes. The limit
// is fixed early in the input step, since rows that multiply may make the state grow with them.
void QueuedRows::check(const plan::Node& publisher) {
  constexpr std::size_t kBaseLimit = std::size_t{512} << 20U;
  constexpr std::size_t kTimesState = 8;
  if (usage_.next_check == kFirstCheck) {
    usage_.next_check = kBaseLimit + kTimesState * state_.bytes();
    return;
  }
  throw Error(fmt::format(
      "the project has stopped, as the rows that one input has made take too much memory, at {}{}: the limit "
      "is {} plus {} times the project's state",
      publisher.target, publisher.statement.file ? " (" + publisher.statement.file_and_line() + ")" : "",
      size_text(kBaseLimit), kTimesState));
}

}  // namespace weir
