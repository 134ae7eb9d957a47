#pragma once

#include <memory>

namespace weir {
namespace detail {
class Host;
class Subscriber;
}  // namespace detail

/// Its callback runs until it is dropped, which it may be at any time, even after its project.
class [[nodiscard]] Subscription {
 public:
  Subscription() = default;
  Subscription(Subscription&& other) noexcept = default;
  Subscription& operator=(Subscription&& other) noexcept;
  ~Subscription();

 private:
  friend class detail::Host;

  std::weak_ptr<detail::Host> host_;
  detail::Subscriber* subscriber_ = nullptr;
};

}  // namespace weir
