// Follows a file that another program appends to and rotates, as `tail -F` does.
#pragma once

#include "base/io/file.hpp"

namespace weir {

/// A file with no end: when there is nothing new, `read` waits for up to a tenth of a second, and returns 0.
class GrowingFile : public FileReader {
 public:
  virtual bool exists() const = 0;
  /// Whether the file has been read to its end, and has been rotated or truncated since it was opened.
  virtual bool is_replaced() const = 0;
  /// Opens the path again, and reads from the start.
  virtual void reopen() = 0;
};

/// Returns a reader that follows the file. Throws an Error if the file's folder cannot be watched.
std::unique_ptr<GrowingFile> growing_file(const std::string& path);

}  // namespace weir
