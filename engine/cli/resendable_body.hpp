#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/common/file_choice.hpp"

namespace weir::cli {

/// A file as the body of a request that may have to be sent again. A plain file is opened again. A pipe
/// cannot be, so what has been read from it is kept, up to a limit.
class ResendableBody {
 public:
  static constexpr std::size_t kMostKeptBytes = std::size_t{64} << 20U;

  ResendableBody(const FileChoice& choice, FileSystem& files);

  /// The next piece, which may be empty, or nothing at the end.
  std::optional<std::string_view> read();
  /// Goes back to the start. Gives false if a pipe has given more than could be kept.
  bool rewind();
  bool has_been_read() const { return has_been_read_; }

 private:
  const FileChoice& choice_;
  FileSystem& files_;
  bool is_pipe_;
  bool has_been_read_ = false;
  /// Null once it has ended.
  std::unique_ptr<FileReader> file_;
  std::vector<char> chunk_;
  /// All that a pipe has given, until that is too much.
  std::optional<std::string> kept_;
  std::size_t kept_bytes_read_ = 0;
};

}  // namespace weir::cli
