#pragma once

#include "base/io/file.hpp"

namespace weir {

/// A file that another program appends to, and rotates. It has no end: with nothing new, `read` waits for up
/// to a tenth of a second, and gives 0.
class GrowingFile : public FileReader {
 public:
  virtual bool exists() const = 0;
  /// Whether all of it has been read, and its name now stands for other contents.
  virtual bool is_replaced() const = 0;
  virtual void start_again() = 0;
};

/// Throws an Error if its folder cannot be watched.
std::unique_ptr<GrowingFile> growing_file(const std::string& path);

}  // namespace weir
