// What the drivers of sinks share: each empties a channel into its sink, and stores the sink's position.
#pragma once

#include "journal/marks.hpp"
#include "runtime/endpoints/connector_driver.hpp"

namespace weir {

/// How often a live sink that has nothing to write is polled.
constexpr Nanos kSinkPollPeriod = 100 * kMillisecond;

class SinkDriver : public ConnectorDriver {
 public:
  struct Resumption {
    SinkPosition position;
    /// Stores the position durably. A sink without it starts with the stream's next row.
    std::function<void(const SinkPosition&)> store = {};
    /// Returns a new channel with the stream's rows, except the first `after`. It needs a journal.
    std::function<std::shared_ptr<Channel>(std::uint64_t after)> reopen = {};
    /// Whether the sink gets the rows of a table, at the end.
    bool is_table = false;
    /// The marks of the project's journal, if it has one. They are valid only during `resume`.
    const journal::Marks* marks = nullptr;
  };

  // These three are called in this order before the driver starts. `open` only for a sink that is not remote.
  virtual void resume(Resumption resumption) = 0;
  virtual void open() = 0;
  virtual void attach(std::shared_ptr<Channel> channel) = 0;
  /// The number of the row after which the first channel must start, unless that is the stream's latest.
  virtual std::optional<std::uint64_t> resumes_after() const = 0;

  /// Says that the project has run its last input, and will end once `await_last_reports` has returned. The
  /// driver has a few seconds to tell it what became of its rows. Any thread may call these two.
  virtual void request_last_reports() {}
  virtual void await_last_reports() const {}

  /// Whether the sink lacks rows that it should have, apart from any gaps that it had
  /// before it was stopped. Valid once the driver has ended.
  virtual bool has_unwritten_rows() const = 0;

 protected:
  using ConnectorDriver::ConnectorDriver;
};

}  // namespace weir
