// The type-erased callback of a subscription to a Runtime. Not part of the API.
#pragma once

#include "weir/detail/ports.hpp"

namespace weir::detail {

/// Unlike a Subscriber, it belongs to no executor session, and so can outlast a deploy.
class RowCallback {
 public:
  virtual ~RowCallback() = default;

  virtual MatchTarget target() = 0;
  /// See StructReader::call_with.
  virtual const Place* call_with(const std::byte* row) = 0;
};

template <class Struct, class Callback>
class TypedRowCallback final : public RowCallback {
 public:
  explicit TypedRowCallback(Callback callback) : reader_(std::move(callback)) {}

  MatchTarget target() override { return reader_.members().target(); }
  const Place* call_with(const std::byte* row) override { return reader_.call_with(row); }

 private:
  StructReader<Struct, Callback> reader_;
};

}  // namespace weir::detail
