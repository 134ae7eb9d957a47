// The base of sources that change how another source's rows are read.
#pragma once

#include <memory>

#include "runtime/connector.hpp"

namespace weir {

/// Forwards calls to the inner source, except `read`, `watermark` and `is_live`.
class SourceDecorator : public Source {
 public:
  std::string name() const override { return inner_->name(); }
  std::optional<std::string> path() const override { return inner_->path(); }
  bool resume(const Resumption& resumption) override { return inner_->resume(resumption); }
  void open() override { inner_->open(); }
  Progress progress() const override { return inner_->progress(); }

 protected:
  explicit SourceDecorator(std::unique_ptr<Source> inner) : inner_(std::move(inner)) {}

  Source& inner() const { return *inner_; }

 private:
  std::unique_ptr<Source> inner_;
};

}  // namespace weir
