#include "server/subscribers/row_encoder.hpp"

#include "connectors/common/format_choice.hpp"
#include "connectors/socket/binding_protocol.hpp"
#include "server/server_context.hpp"

namespace weir::server {

RowEncoder::RowEncoder(const Encoding& encoding, std::string stream, RowLayout layout)
    : encoding_(encoding), stream_(std::move(stream)), rows_(BatchState::handle(std::move(layout))) {
  if (!encoding.is_binding()) make_encoder();
}

void RowEncoder::make_encoder() {
  const ServerContext& context = *encoding_.context;
  Settings settings;
  if (!encoding_.guards_formulas) settings.set({"spreadsheet", "false"});
  encoder_ = encoder_for(*encoding_.format,
                         {.settings = settings,
                          .folder = {},
                          .stream_name = stream_,
                          .layout = *BatchState::of(rows_).layout,
                          .time_column = {},
                          .files = context.catalog.files(),
                          .log = context.log,
                          .registry = context.catalog.registry()},
                         Carrier::Request);
  encoder_->begin(header_);
}

void RowEncoder::change_columns(const ControlMessage& control_message) {
  rows_ = BatchState::handle(RowLayout(BinaryReader(control_message.text).schema()));
  make_encoder();
}

std::string RowEncoder::encoded(std::span<const Batch::Entry> rows, Nanos clock) {
  if (!encoder_) return net::rows_message(*BatchState::of(rows_).layout, rows, clock);
  entries_.clear();
  for (const Batch::Entry& entry : rows) entries_.add(entry);
  std::string bytes;
  encoder_->encode(point(rows_, entries_), bytes);
  bytes.shrink_to_fit();
  return bytes;
}

std::string RowEncoder::footer() {
  std::string bytes;
  if (encoder_) encoder_->end(bytes);
  return bytes;
}

}  // namespace weir::server
