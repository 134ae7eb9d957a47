#include "runtime/channel/channel_writer.hpp"

#include "formats/binary/binary_codec.hpp"
#include "formats/row_converter.hpp"
#include "schema/binding_rules.hpp"

namespace weir {
namespace {

// Equal schemas are mapped by position, as a query's columns may share a name.
std::vector<std::optional<std::size_t>> sources_for(const Schema& published, const Schema& wanted) {
  return RowConverter::is_needed(published, wanted) ? map_columns(published, wanted).sources
                                                    : same_columns(wanted.size());
}

}  // namespace

std::optional<std::string> retyped_column(const Schema& published, const Schema& wanted) {
  if (!RowConverter::is_needed(published, wanted)) return std::nullopt;
  for (const Field& field : wanted) {
    const auto source = find_field(published, field.name);
    if (source && published[*source].type != field.type) return field.name;
  }
  return std::nullopt;
}

void follow_columns(ChannelTarget& target, const Schema& published, Channel& channel) {
  if (!target.follows_columns || !RowConverter::is_needed(published, target.layout.schema())) return;
  target.layout = RowLayout(published);
  std::string columns;
  BinaryWriter(columns).schema(published);
  channel.announce({.kind = ControlMessage::Kind::Columns, .text = columns});
}

ChannelWriter::ChannelWriter(const Executor& executor, plan::StreamId stream, const ChannelTarget& target,
                             Channel& channel, FullBatch full_batch)
    : executor_(executor),
      stream_(executor.graph().stream(stream)),
      mapper_(stream_.layout(), target.layout,
              sources_for(executor.plan().schema_of(stream), target.layout.schema())),
      binding_(target.binding),
      time_(target.time),
      preview_(target.preview),
      channel_(channel),
      holds_rows_(full_batch == FullBatch::Hold),
      follows_table_(executor.plan().streams[stream].role == plan::Stream::Role::Changes),
      has_wall_times_(target.has_wall_times) {
  if (target.numbering == Numbering::Live) {
    stream_.subscribe(*this);
    return;
  }
  stream_.subscribe_with_warm_up(*this);
  if (executor.has_warmed_up()) on_warm_up(executor.is_warming_up());
}

void ChannelWriter::on_warm_up(bool is_warming_up) {
  using Kind = ControlMessage::Kind;
  channel_.filling().add_control_message({is_warming_up ? Kind::WarmUp : Kind::Live}, binding_,
                                         executor_.now());
}

void ChannelWriter::receive(const std::byte* row) {
  Batch& batch = channel_.filling();

  Batch::Entry entry{mapper_.map(row, batch.arena()), executor_.now(), stream_.claimed_time(), binding_};
  entry.is_warm_up = stream_.is_muted();
  if (entry.time == kNoTime && time_ && !time_->is_null(entry.row))
    entry.time = entry.claimed_time = time_->load<Nanos>(entry.row);
  if (entry.time == kNoTime && preview_.gives_times())
    entry.time = entry.claimed_time = preview_.time_of(entry.row).value_or(kNoTime);
  if (has_wall_times_) entry.time = made_at();
  batch.add(entry);
  if (batch.is_full()) holds_rows_ ? channel_.set_aside() : channel_.send();
}

}  // namespace weir
