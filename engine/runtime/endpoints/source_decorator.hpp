// The base of sources that change how another source's rows are read.
#pragma once

#include <memory>

#include "weir/connector.hpp"

namespace weir {

/// Forwards every call but `read` to the inner source.
class SourceDecorator : public Source {
 public:
  std::string name() const override { return inner_->name(); }
  std::optional<std::string> id() const override { return inner_->id(); }
  std::optional<std::string> path() const override { return inner_->path(); }
  bool is_live() const override { return inner_->is_live(); }
  void open(ConnectorContext& context, const Offsets& offsets) override { inner_->open(context, offsets); }
  void commit(const Offsets& offsets) override { inner_->commit(offsets); }
  void close() override { inner_->close(); }
  void abort() noexcept override { inner_->abort(); }
  Progress progress() const override { return inner_->progress(); }

 protected:
  explicit SourceDecorator(std::shared_ptr<Source> inner) : inner_(std::move(inner)) {}
  Source& inner() const { return *inner_; }

 private:
  std::shared_ptr<Source> inner_;
};

}  // namespace weir
