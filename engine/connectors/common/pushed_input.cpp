#include "connectors/common/pushed_input.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "runtime/channel/batch_state.hpp"

namespace weir {

std::optional<std::size_t> PushedInput::Bytes::read(std::span<char> buffer) {
  if (has_ended && unread() == 0) return std::nullopt;
  std::size_t size = 0;
  for (std::string_view& piece : pieces) {
    const std::size_t copied = piece.copy(buffer.data() + size, buffer.size() - size);
    piece.remove_prefix(copied);
    size += copied;
  }
  return size;
}

void PushedInput::start(const std::string& name) {
  bytes_ = {};
  has_more_ = true;
  decoder_->start(bytes_, name);
}

bool PushedInput::decode(RowBatch& rows) {
  for (bool has_worked = true; has_more_ && (has_worked || bytes_.has_ended);) {
    if (rows.is_full()) return true;
    const std::pair before(rows.size(), bytes_.unread());
    has_more_ = decoder_->decode(rows);
    has_worked = before != std::pair(rows.size(), bytes_.unread());
  }
  return false;
}

MessageDecoder::MessageDecoder(const Format& format, const ConnectorRequest& request, std::string feed)
    : feed_(std::move(feed)),
      log_(request.log),
      whole_(decoder_for(format, with_log(request, log_), Carrier::Message)) {
  if (format.name == "jsonl" && request.settings.find("encoding") == nullptr)
    lines_.emplace(decoder_for(format, with_log(request, log_), Carrier::Connection));
}

void MessageDecoder::start(std::string_view message, std::uint64_t number) {
  message_ = message;
  number_ = number;
  const std::string_view line = trimmed(message);
  if (lines_ && line.starts_with('{') && line.ends_with('}') &&
      line.find_first_of("\r\n") == std::string_view::npos) {
    log_.input = feed_;
    if (!std::exchange(is_lines_started_, true)) lines_->start(feed_);
    (current_ = &*lines_)->offer(line, "\n");
    return;
  }
  whole_.start(log_.input = fmt::format("{}#{}", feed_, number));
  whole_.offer(message);
  whole_.end();
  current_ = message.empty() ? nullptr : &whole_;
}

bool MessageDecoder::decode(RowBatch& rows) {
  try {
    if (current_ != nullptr && current_->decode(rows)) return true;
  } catch (const Error& error) {
    is_lines_started_ = false;
    if (!trimmed(message_).empty())
      add_unreadable(batch_of(rows), *BatchState::of(rows).layout,
                     {fmt::format("{}#{}", feed_, number_), message_}, error.what());
  }
  current_ = nullptr;
  return false;
}

}  // namespace weir
