#include "connectors/nats/message_reader.hpp"

#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/binary/binary_codec.hpp"
#include "formats/json/json_row.hpp"
#include "formats/utf8.hpp"
#include "schema/binding_rules.hpp"
#include "schema/constraints.hpp"

namespace weir::nats {

void MessageReader::MessageLogFilter::write(Level level, std::string_view message) {
  constexpr std::size_t kMaxLogged = 100;
  // The text before the first ": " names the NATS message, and so is not compared.
  const std::string_view cause = message.substr(message.find(": ") + 1);
  if (logged_.size() < kMaxLogged && logged_.emplace(cause).second) log_.write(level, message);
}

MessageReader::Text::Text(const TextTarget& target, FileFormat format, const std::string& name, Log& log)
    : rows(target, log) {
  rows.start(bytes, name, format);
}

void MessageReader::Text::read(std::string_view piece, const BatchProvider& get_batch) {
  bytes.offer(piece);
  do {
    rows.reader().fill();
    while (rows.add_rows(get_batch())) {
    }
  } while (bytes.has_unread());
}

MessageReader::MessageReader(TextTarget target, std::optional<FileFormat> format, std::string subject,
                             Log& log)
    : live_target_(target),
      target_(std::move(target)),
      format_(format),
      subject_(std::move(subject)),
      log_(log) {
  target_.text.options.is_live = false;
}

void MessageReader::read(std::string_view message, std::uint64_t sequence, const BatchProvider& get_batch) {
  if (trimmed(message).empty()) return;
  const std::string name = fmt::format("{}#{}", subject_, sequence);
  try {
    format_ ? read_text(message, name, get_batch) : read_binary(message, name, get_batch);
  } catch (const NatsError&) {
    throw;
  } catch (const Error& error) {
    lines_.reset();
    Batch& batch = get_batch();
    std::byte* row = batch.arena().allocate(target_.layout.size());
    for (const Column& column : target_.layout.columns()) column.write(row, {});
    batch.add({.row = row,
               .origin = batch.keep(RowOrigin{name, as_utf8(message)}),
               .rejection = batch.keep(Rejection{RejectCode::Unreadable, as_utf8(error.what())})});
  }
}

void MessageReader::read_text(std::string_view message, const std::string& name,
                              const BatchProvider& get_batch) {
  const std::string_view line = trimmed(message);
  if (format_ == FileFormat::JsonLines && target_.text.encoding.empty() && line.starts_with('{') &&
      line.ends_with('}') && line.find_first_of("\r\n") == std::string_view::npos) {
    if (!lines_) lines_.emplace(live_target_, *format_, subject_, log_);
    return lines_->read(std::string(line) + '\n', get_batch);
  }
  Text text(target_, *format_, name, log_);
  text.read(message, get_batch);
  text.bytes.end();
  while (!text.rows.reader().at_end()) text.read({}, get_batch);
}

void MessageReader::learn_columns(std::string_view bytes) {
  const Schema schema = BinaryReader(bytes, BinaryReader::Writer::Foreign).schema();
  check_size(schema, {});
  if (schema.empty()) throw Error("the message has no columns");
  const ColumnMapping mapping = map_columns(schema, target_.layout.schema());
  if (!mapping.unfilled.empty())
    throw Error(fmt::format("nothing fills the column '{}'", mapping.unfilled.front()));
  for (const std::string& warning : mapping.warnings())
    log_.warning(fmt::format("{}: {}", subject_, warning));
  const RowLayout layout(schema);
  columns_ = {std::string(bytes), layout,
              std::make_unique<RowMapper>(layout, target_.layout, mapping.sources)};
}

void MessageReader::read_binary(std::string_view message, const std::string& name,
                                const BatchProvider& get_batch) {
  if (!message.starts_with(kBinaryMagic)) throw Error("the message is not in this version's binary format");
  BinaryReader in(message.substr(kBinaryMagic.size()), BinaryReader::Writer::Foreign);
  if (const std::string_view bytes = in.text(); !columns_ || columns_->bytes != bytes) learn_columns(bytes);
  std::vector<std::byte> sent(columns_->layout.size());
  for (Arena lists; !in.is_at_end(); lists.reset()) {
    in.row(columns_->layout.columns(), sent.data(), lists);
    Batch& batch = get_batch();
    Batch::Entry entry{columns_->mapper->map(sent.data(), batch.arena())};
    ColumnFaults faults;
    for (const Column& column : target_.layout.columns()) meets_constraints(column, entry.row, &faults);
    if (!faults.empty()) {
      entry.origin = batch.keep(RowOrigin{name, json_row(columns_->layout, sent.data())});
      entry.rejection = batch.keep(faults.rejection());
    } else if (target_.time_column) {
      entry.time = target_.layout.parts()[*target_.time_column].place.load<Nanos>(entry.row);
    }
    batch.add(entry);
  }
}

}  // namespace weir::nats
