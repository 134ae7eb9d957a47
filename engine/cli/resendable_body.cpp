#include "cli/resendable_body.hpp"

namespace weir::cli {

ResendableBody::ResendableBody(const FileChoice& choice, FileSystem& files)
    : choice_(choice),
      files_(files),
      is_pipe_(!is_plain_file(choice.path)),
      file_(choice.open(files)),
      chunk_(std::size_t{128} * 1024) {
  if (is_pipe_) kept_.emplace();
}

std::optional<std::string_view> ResendableBody::read() {
  if (kept_ && kept_bytes_read_ < kept_->size()) {
    const std::string_view piece = std::string_view(*kept_).substr(kept_bytes_read_, chunk_.size());
    kept_bytes_read_ += piece.size();
    return piece;
  }
  const std::optional<std::size_t> size = file_ ? file_->read(chunk_) : std::nullopt;
  if (!size) {
    file_.reset();
    return std::nullopt;
  }
  has_been_read_ = true;
  const std::string_view piece(chunk_.data(), *size);
  if (kept_ && kept_->size() + piece.size() > kMaxKeptBytes) kept_.reset();
  if (kept_) kept_bytes_read_ = kept_->append(piece).size();
  return piece;
}

bool ResendableBody::rewind() {
  if (!is_pipe_) file_ = choice_.open(files_);
  kept_bytes_read_ = 0;
  return !is_pipe_ || kept_;
}

}  // namespace weir::cli
