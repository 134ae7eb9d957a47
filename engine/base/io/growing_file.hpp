// Follows a file that another program appends to and rotates, as `tail -F` does.
#pragma once

#include "base/io/file.hpp"

namespace weir {

/// Reads each file that has had a path, in turn. A file has no end: when there is nothing new, `read` waits
/// for up to a tenth of a second, and returns 0.
class GrowingFile : public ByteReader {
 public:
  /// The inode of the file that is being read, or 0 while there is none.
  virtual std::uint64_t inode() const = 0;
  /// Whether the file has been read to its end, and has been rotated or truncated.
  virtual bool is_replaced() const = 0;
  /// Goes on to the file that had the path next, once `is_replaced`.
  virtual void open_next() = 0;
  /// Says why bytes may have been missed since the last call, if any may have.
  virtual std::optional<std::string> take_loss() = 0;
};

/// Returns a reader that follows `path`. If `rotated` is not empty, it is read first, as the file that had
/// the path before. Throws an Error if the folder cannot be watched.
std::unique_ptr<GrowingFile> growing_file(const std::string& path, const std::string& rotated = {});

/// Whether `name` is what a rotation may call the file `original`. For `feed.csv`, that includes
/// `feed.csv.1`, `feed.2` and `feed-20250303.csv.gz`.
bool is_rotated_name(const std::string& name, const std::string& original);

/// Returns 0 if there is no such file.
std::uint64_t inode_of(const std::string& path);

}  // namespace weir
