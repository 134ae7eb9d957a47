// Wrappers that let a test see what a real connector does, or make it fail.
#pragma once

#include <functional>

#include "runtime/endpoints/source_decorator.hpp"

namespace weir::testing {

/// A callback that receives the number of rows so far, after each batch. It may throw, to make the connector
/// fail.
using Watcher = std::function<void(std::size_t rows)>;

class WatchedSource final : public SourceDecorator {
 public:
  WatchedSource(std::shared_ptr<Source> source, Watcher watcher)
      : SourceDecorator(std::move(source)), watcher_(std::move(watcher)) {}

  bool read(RowBatch& batch) override {
    const bool has_more = inner().read(batch);
    watcher_(rows_ += batch.size());
    return has_more;
  }

 private:
  Watcher watcher_;
  std::size_t rows_ = 0;
};

class WatchedSink final : public Sink {
 public:
  WatchedSink(std::shared_ptr<Sink> sink, Watcher watcher)
      : inner_(std::move(sink)), watcher_(std::move(watcher)) {}

  std::string name() const override { return inner_->name(); }
  std::optional<std::uint64_t> open(ConnectorContext& context, const SinkPosition& position) override {
    return inner_->open(context, position);
  }
  void write(const RowBatch& batch, std::uint64_t first) override {
    inner_->write(batch, first);
    watcher_(rows_ += batch.size());
  }
  std::string commit() override { return inner_->commit(); }
  void close() override { inner_->close(); }

 private:
  std::shared_ptr<Sink> inner_;
  Watcher watcher_;
  std::size_t rows_ = 0;
};

inline void watch(std::shared_ptr<Source>& source, Watcher watcher) {
  source = std::make_shared<WatchedSource>(std::move(source), std::move(watcher));
}

inline void watch(std::shared_ptr<Sink>& sink, Watcher watcher) {
  sink = std::make_shared<WatchedSink>(std::move(sink), std::move(watcher));
}

}  // namespace weir::testing
