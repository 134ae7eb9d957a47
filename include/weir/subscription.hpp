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

/// Its callback runs until it is dropped, which it may be at any time: inside that callback, or after its
/// project is gone.
class [[nodiscard]] Subscription {
 public:
  Subscription() = default;
  explicit Subscription(std::unique_ptr<detail::Tie> tie) : tie_(std::move(tie)) {}

  /// The same as dropping it.
  void end() { tie_.reset(); }

 private:
  std::unique_ptr<detail::Tie> tie_;
};

}  // namespace weir
