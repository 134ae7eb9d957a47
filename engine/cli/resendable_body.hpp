// A file as the body of an HTTP request that may have to be sent again.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/common/file_choice.hpp"

namespace weir::cli {

/// To resend a regular file, it is opened again. A pipe cannot be, so the bytes read from it are kept in
/// memory, up to a limit.
class ResendableBody {
 public:
  static constexpr std::size_t kMaxKeptBytes = std::size_t{64} << 20U;

  ResendableBody(const FileChoice& choice, FileSystem& files);

  /// Returns the next piece, which may be empty, or nothing at the end of the file.
  std::optional<std::string_view> read();
  /// Goes back to the start. Returns false if more has been read from a pipe than could be kept.
  bool rewind();
  bool has_been_read() const { return has_been_read_; }

 private:
  const FileChoice& choice_;
  FileSystem& files_;
  bool is_pipe_;
  bool has_been_read_ = false;
  /// Null once the file has ended.
  std::unique_ptr<ByteReader> file_;
  std::vector<char> chunk_;
  /// Everything read from a pipe so far. It is unset for a regular file, and once it would exceed
  /// kMaxKeptBytes.
  std::optional<std::string> kept_;
  std::size_t kept_bytes_read_ = 0;
};

}  // namespace weir::cli
