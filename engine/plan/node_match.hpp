// Exhaustive matching on the kinds of plan node, so that a new kind does not compile until each pass handles
// it.
#pragma once

#include <concepts>
#include <variant>

#include "base/overloaded.hpp"

namespace weir::plan {

/// The parameter of a handler that treats all of these kinds alike.
template <class... Kinds>
struct AnyOf {
  template <class Kind>
    requires(std::same_as<Kind, Kinds> || ...)
  AnyOf(const Kind& /*operation*/) {}
};

/// Stands for a kind of node that is yet to be added. Only a catch-all handler accepts it.
struct FutureKind {};

/// Whether the handlers take every alternative of the variant by name, with no catch-all among them.
template <class Variant, class... Handlers>
constexpr bool kIsExhaustive = false;
template <class... Kinds, class... Handlers>
constexpr bool kIsExhaustive<std::variant<Kinds...>, Handlers...> =
    (std::invocable<Overloaded<Handlers...>, const Kinds&> && ...) &&
    !std::invocable<Overloaded<Handlers...>, const FutureKind&>;

}  // namespace weir::plan
