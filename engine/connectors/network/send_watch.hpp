// Follows which of the rows that were written to a socket its peer has acknowledged, and keeps the others
// from arriving late.
#pragma once

#include <deque>

#include "connectors/network/socket.hpp"
#include "weir/time.hpp"

namespace weir::net {

/// The system holds on to written bytes until the peer takes them, even after the process has died. So while
/// bytes are unacknowledged, closing the socket resets the connection, which discards them. The watch closes
/// the socket if a write is still unacknowledged at its deadline. It runs on the socket's executor, and must
/// be destroyed before that.
class SendWatch {
 public:
  static constexpr const char* kHasExpired = "the other side has not taken a row within max_age";

  explicit SendWatch(std::shared_ptr<Socket> socket);

  /// Call these before and after each write. `last_row` is the number of the write's last row.
  void begin_write(std::uint64_t last_row, Timestamp deadline);
  void end_write();

  /// The last row of the latest write that the peer's system has acknowledged in full, or 0.
  std::uint64_t acknowledged();
  bool has_expired() const { return has_expired_; }
  /// Throws Unavailable if the watch has closed the socket.
  void check() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Write {
    std::uint64_t last_row;
    Clock::time_point deadline;
    /// How many bytes the connection had carried at the end of the write.
    std::uint64_t end = UINT64_MAX;
  };

  void watch_first_deadline();
  void set_resets_on_close(bool resets);

  std::shared_ptr<Socket> socket_;
  asio::steady_timer timer_;
  std::deque<Write> unacknowledged_;
  std::uint64_t acknowledged_ = 0;
  bool is_watching_ = false;
  bool has_expired_ = false;
};

}  // namespace weir::net
