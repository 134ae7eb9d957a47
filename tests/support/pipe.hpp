// A pipe that the code under test can open by a path.
#pragma once

#include <array>
#include <string>
#include <utility>

#include <doctest/doctest.h>
#include <fcntl.h>
#include <unistd.h>

namespace weir::testing {

/// The test's own ends of the pipe never block.
class Pipe {
 public:
  Pipe() { REQUIRE(::pipe2(ends_.data(), O_NONBLOCK | O_CLOEXEC) == 0); }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;

  ~Pipe() {
    for (const int end : ends_) {
      if (end >= 0) ::close(end);
    }
  }

  std::string reading_path() const { return "/dev/fd/" + std::to_string(ends_[0]); }
  std::string writing_path() const { return "/dev/fd/" + std::to_string(ends_[1]); }

  void send(std::string_view bytes) {
    REQUIRE(std::cmp_equal(::write(ends_[1], bytes.data(), bytes.size()), bytes.size()));
  }

  void close_writing_end() { ::close(std::exchange(ends_[1], -1)); }

  std::string take_waiting_bytes() {
    std::array<char, 4096> bytes{};
    const ssize_t size = ::read(ends_[0], bytes.data(), bytes.size());
    return {bytes.data(), size < 0 ? 0 : static_cast<std::size_t>(size)};
  }

 private:
  std::array<int, 2> ends_{};
};

}  // namespace weir::testing
