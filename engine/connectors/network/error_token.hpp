// Lets a coroutine receive an Asio error as a value.
#pragma once

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace weir::net {

/// A completion token for `co_await` that stores the operation's failure in `error` instead of throwing it.
inline auto into(boost::system::error_code& error) {
  return boost::asio::redirect_error(boost::asio::use_awaitable, error);
}

}  // namespace weir::net
