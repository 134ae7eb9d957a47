// The options for compiling and running a project.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "weir/registry.hpp"
#include "weir/time.hpp"

// The CMake package says where the standard modules are installed.
#ifndef WEIR_MODULES_DIR
#define WEIR_MODULES_DIR ""
#endif

namespace weir {

/// Where a row's time comes from.
enum class ClockKind {
  /// The TIME column of the row's stream.
  Event,
  /// The clock when the row arrives. A Project's clock is moved by `advance_to`, and a Runtime's is the wall
  /// clock.
  Arrival,
};

/// What becomes of a row that is older than the clock.
enum class LatePolicy {
  /// It runs with the clock as its time, and so counts in the window that is open now.
  Accept,
  /// It goes to its input's REJECT stream.
  Reject,
  /// It runs, but a window by time takes it only if the row's own window is still open. Otherwise that window
  /// leaves it out, and reports it in ERRORS.
  OwnWindow,
};

/// How new code gets the state of its changed statements.
enum class RebuildPolicy {
  /// From the journal. The change is refused if that does not reach far enough back.
  Exact,
  /// From as much as the journal has.
  AcceptShortHistory,
  /// They start empty.
  Skip,
};

constexpr std::size_t kDefaultMaxPartialMatches = 1'000'000;

enum class LogLevel { Info, Warning, Error };

/// Receives one message at a time, which may span lines. It must not call Weir, and what it throws is
/// ignored.
using LogCallback = std::function<void(LogLevel level, std::string_view message)>;

struct ProjectOptions {
  /// The top module's parameters, with each value as on the command line: "5 minutes", "IBM", "0.25".
  std::map<std::string, std::string> parameters = {};
  /// Where LOAD MODULE looks, after the loading file's folder and before the standard modules.
  std::vector<std::string> module_path = {};
  /// How far the clock trails the newest row, so that rows may come out of order.
  Interval max_delay = {};
  LatePolicy late = LatePolicy::OwnWindow;
  ClockKind clock = ClockKind::Event;
  /// Receives warnings, and bad rows that no query or callback reads. By default they go to standard error.
  LogCallback log = {};
  Registry registry = {};
  /// The project fails once one MATCH_RECOGNIZE has more partial matches than this.
  std::size_t max_partial_matches = kDefaultMaxPartialMatches;
};

}  // namespace weir
