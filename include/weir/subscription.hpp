// The handle that keeps a callback subscribed.
#pragma once

#include <memory>

namespace weir {
namespace detail {

/// Ends a subscription when it is destroyed.
class SubscriptionHandle {
 public:
  virtual ~SubscriptionHandle() = default;
};

}  // namespace detail

/// The callback is called until its Subscription is destroyed. That may happen at any time: inside the
/// callback, or after the project is gone.
class [[nodiscard]] Subscription {
 public:
  Subscription() = default;
  explicit Subscription(std::unique_ptr<detail::SubscriptionHandle> tie) : handle_(std::move(tie)) {}

  /// Unsubscribes, as destroying the subscription does.
  void end() { handle_.reset(); }

 private:
  std::unique_ptr<detail::SubscriptionHandle> handle_;
};

}  // namespace weir
