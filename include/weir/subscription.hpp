// The handle that keeps a callback subscribed.
#pragma once

#include <memory>

namespace weir {
namespace detail {

/// Ends a subscription when it is destroyed.
class Tie {
 public:
  virtual ~Tie() = default;
};

}  // namespace detail

/// The callback is called until its Subscription is destroyed. That may happen at any time: inside the
/// callback, or after the project is gone.
class [[nodiscard]] Subscription {
 public:
  Subscription() = default;
  explicit Subscription(std::unique_ptr<detail::Tie> tie) : tie_(std::move(tie)) {}

  /// Unsubscribes, as destroying the subscription does.
  void end() { tie_.reset(); }

 private:
  std::unique_ptr<detail::Tie> tie_;
};

}  // namespace weir
