#pragma once

#include <algorithm>
#include <functional>
#include <list>

#include "runtime/feed.hpp"

namespace weir {

/// A channel as the worker that fills it sees it.
struct OutputChannel {
  std::shared_ptr<Channel> channel;
  std::vector<FeedTarget> targets;
  bool carries_clock = false;
  /// If set, the channel never holds the project back. Past this many bytes it is broken off, and
  /// `on_overflow` is called.
  std::optional<std::size_t> most_bytes = {};
  std::function<void()> on_overflow = {};
};

/// The channels that a worker fills. They change only between inputs.
class Outputs {
 public:
  explicit Outputs(const Machine& machine) : machine_(machine) {}

  void add(OutputChannel output);
  /// Lets go of those that their readers have abandoned. Gives false if that leaves none of several.
  bool drop_abandoned();
  /// Null if the project may take more input.
  std::shared_ptr<Channel> full() const;

  bool carries_clock() const { return std::ranges::any_of(all_, &Output::carries_clock); }

  void send();
  // These also hold for channels that are added later.
  void go_live();
  void close(Ending ending);

 private:
  struct Output : OutputChannel {
    std::list<Feed> feeds = {};
  };

  const Machine& machine_;
  std::list<Output> all_;
  bool has_had_any_ = false;
  bool is_live_ = false;
  Ending ending_ = Ending::None;
};

}  // namespace weir
