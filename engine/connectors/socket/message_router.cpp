#include "connectors/socket/message_router.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "formats/utf8.hpp"
#include "runtime/channel/batch_state.hpp"
#include "schema/row_copy.hpp"

namespace weir::net {
namespace {

bool takes_unmatched(const ConnectorRequest& stream) {
  const Setting* setting = stream.settings.find("unmatched");
  stream.allow({"unmatched"});
  if (setting == nullptr || !setting->as_flag()) return false;
  const std::vector<Column>& columns = stream.layout.columns();
  if (columns.size() != 1 || columns[0].type != Type::String)
    fail_at(setting->where, "the stream of unmatched messages must have one column, a string",
            fmt::format("write CREATE INPUT STREAM {} (message string)", stream.stream_name));
  return true;
}

const Format& format_on_web_socket(const ConnectorRequest& stream) {
  const Setting* encoding = stream.settings.find("encoding");
  if (encoding != nullptr && !equal_ignoring_case(encoding->text, "utf-8") &&
      !equal_ignoring_case(encoding->text, "utf8"))
    fail_at(encoding->where, "the text of a WebSocket is always UTF-8");
  return format_of(stream.settings, stream.registry, "jsonl");
}

}  // namespace

MessageRouter::MessageRouter(std::span<const ConnectorRequest> streams, std::string feed,
                             OnUnmatched on_unmatched)
    : feed_(std::move(feed)), on_unmatched_(std::move(on_unmatched)) {
  for (std::uint32_t binding = 0; binding < streams.size(); ++binding) {
    const ConnectorRequest& stream = streams[binding];
    RowBatch rows = BatchState::handle(stream.layout, stream.time_column, feed_);
    if (takes_unmatched(stream)) {
      if (unmatched_) ConnectorSetup(stream).refuse("unmatched", "only one source can take those messages");
      unmatched_.emplace(binding, std::move(rows));
      continue;
    }
    const Format& format = format_on_web_socket(stream);
    reads_json_ = format.name == "jsonl";
    if (!reads_json_ && streams.size() > 1)
      ConnectorSetup(stream).refuse("format", "a connection can feed several streams only with JSON");
    Route& route = routes_.emplace_back(binding, std::move(rows));
    if (reads_json_) {
      route.lines.emplace(decoder_for(format, with_log(stream, silence_), Carrier::Feed));
    } else if (format.framing == Format::Framing::Lines) {
      route.lines.emplace(decoder_for(format, stream, Carrier::Connection));
    } else {
      whole_messages_.emplace(format, stream, feed_);
    }
  }
}

void MessageRouter::restart() {
  for (Route& route : routes_) {
    if (route.lines) route.lines->start(feed_);
  }
  line_ = rest_ = {};
}

void MessageRouter::start(std::string_view message) {
  ++messages_;
  if (reads_json_) {
    rest_ = message;
  } else if (whole_messages_) {
    whole_messages_->start(message, messages_);
  } else {
    routes_.front().lines->offer(message, "\n");
  }
}

bool MessageRouter::route(Batch& batch) {
  if (!reads_json_) {
    RowBatch& rows = point(routes_.front().rows, batch);
    return whole_messages_ ? whole_messages_->decode(rows) : routes_.front().lines->decode(rows);
  }
  while (line_.empty() || !route_line(batch)) {
    if (rest_.empty()) return false;
    const auto end = std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; });
    const std::string_view line(rest_.begin(), end);
    rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
    line_ = trimmed(line);
    has_matched_ = false;
    // Plain text, such as `pong`, is no damaged row.
    reading_ = line_.find_first_of("{[") == std::string_view::npos ? routes_.end() : routes_.begin();
    if (reading_ != routes_.end()) reading_->lines->offer(line_, "\n");
  }
  return true;
}

bool MessageRouter::route_line(Batch& batch) {
  while (reading_ != routes_.end()) {
    const std::size_t before = batch.entries().size();
    const bool is_full = reading_->lines->decode(point(reading_->rows, batch));
    batch.set_binding_from(before, reading_->binding);
    has_matched_ |= batch.entries().size() != before;
    if (is_full) return true;
    if (++reading_ != routes_.end()) reading_->lines->offer(line_, "\n");
  }
  if (!has_matched_) {
    if (batch.is_full()) return true;
    add_unmatched(batch);
  }
  line_ = {};
  return false;
}

void MessageRouter::add_unmatched(Batch& batch) {
  on_unmatched_(line_);
  if (!unmatched_) return;
  const RowLayout& layout = *BatchState::of(unmatched_->rows).layout;
  const std::string text = as_utf8(line_);
  std::byte* const row = batch.arena().allocate(layout.size());
  std::memset(row, 0, layout.size());
  layout[0].place.set_null(row, false);
  layout[0].place.store(row, weir::Text::of(text));
  keep_strings(layout, row, batch.arena());
  batch.add({.row = row, .binding = unmatched_->binding, .check = ConstraintCheck::Required});
}

void MessageRouter::reject(Batch& batch, std::string_view cause) {
  const Route& first = routes_.empty() ? *unmatched_ : routes_.front();
  add_unreadable(batch, *BatchState::of(first.rows).layout, {fmt::format("{}#{}", feed_, ++messages_), ""},
                 cause);
  batch.set_binding_from(batch.entries().size() - 1, first.binding);
}

void MessageRouter::break_off(Batch& batch) {
  if (!reads_json_ && !whole_messages_)
    routes_.front().lines->decoder().break_off(point(routes_.front().rows, batch));
}

}  // namespace weir::net
