// Wrappers that let a test see what a real connector does, or make it fail.
#pragma once

#include <functional>

#include "runtime/connector.hpp"

namespace weir::testing {

template <class Kind>
class Wrapper : public Kind {
 public:
  explicit Wrapper(std::unique_ptr<Kind> inner) : inner_(std::move(inner)) {}

  std::string name() const override { return inner_->name(); }
  std::optional<std::string> path() const override { return inner_->path(); }
  void open() override { inner_->open(); }

 protected:
  Kind& inner() const { return *inner_; }

 private:
  std::unique_ptr<Kind> inner_;
};

/// A callback that receives the number of rows so far, after each batch. It may throw, to make the connector
/// fail.
using Watcher = std::function<void(std::size_t rows)>;

class WatchedSource final : public Wrapper<Source> {
 public:
  WatchedSource(std::unique_ptr<Source> source, Watcher watcher)
      : Wrapper(std::move(source)), watcher_(std::move(watcher)) {}

  Progress progress() const override { return inner().progress(); }

  bool read(Batch& batch) override {
    const bool has_more = inner().read(batch);
    watcher_(rows_ += batch.entries().size());
    return has_more;
  }

 private:
  Watcher watcher_;
  std::size_t rows_ = 0;
};

class WatchedSink final : public Wrapper<Sink> {
 public:
  WatchedSink(std::unique_ptr<Sink> sink, Watcher watcher)
      : Wrapper(std::move(sink)), watcher_(std::move(watcher)) {}

  void close() override { inner().close(); }

  void write(const Batch& batch) override {
    inner().write(batch);
    watcher_(rows_ += batch.entries().size());
  }

 private:
  Watcher watcher_;
  std::size_t rows_ = 0;
};

inline void watch(std::unique_ptr<Source>& source, Watcher watcher) {
  source = std::make_unique<WatchedSource>(std::move(source), std::move(watcher));
}

inline void watch(std::unique_ptr<Sink>& sink, Watcher watcher) {
  sink = std::make_unique<WatchedSink>(std::move(sink), std::move(watcher));
}

}  // namespace weir::testing
