#include "runtime/durability/sink_positions.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/hash.hpp"
#include "journal/file_header.hpp"

namespace weir {

namespace {

constexpr std::string_view kSinkFile = "WEIRSINK";
constexpr std::string_view kSinkExtension = ".sink";

std::uint64_t hash_of(const SinkPositions::Key& key) {
  return Fingerprint().add(key.stream + " " + key.id).value();
}

}  // namespace

SinkPositions::SinkPositions(InputJournal& journal, const std::vector<Key>& keys)
    : journal_(journal), disk_(journal.journal_handle().folder.disk()) {
  std::set<std::string> own;
  for (const Key& key : keys) own.insert(path_of(key));
  const std::string& folder = journal.journal_handle().folder.path();
  for (const std::string& name : disk_.names_in(folder)) {
    const std::string path = fmt::format("{}/{}", folder, name);
    if (!name.ends_with(kSinkExtension) || own.contains(path)) continue;
    try {
      if (Record record = read(path, kSinkFile); !record.is_retired && !record.kind.empty())
        others_[path] = std::move(record);
    } catch (const journal::CorruptFile& error) {
      journal.journal_handle().log.warning(fmt::format("{}, but no sink uses it", error.what()));
    }
  }
}

std::string SinkPositions::path_of(std::uint64_t hash, std::string_view extension) const {
  return fmt::format("{}/{:016x}{}", journal_.journal_handle().folder.path(), hash, extension);
}

std::string SinkPositions::path_of(const Key& key) const { return path_of(hash_of(key), kSinkExtension); }

SinkPositions::Record SinkPositions::read(const std::string& path, std::string_view file_kind) const {
  const journal::FileHeader header = journal::read_header(disk_, path, file_kind);
  BinaryReader in(header.contents);
  Record record{in.number(), in.number()};
  if (header.format == 1) {
    record.offset = in.rest();
    return record;
  }
  for (std::string* text : {&record.offset, &record.stream, &record.kind}) *text = in.text();
  record.is_retired = in.number() != 0;
  return record;
}

void SinkPositions::write(Disk& disk, const std::string& path, const Record& record) {
  std::string contents;
  BinaryWriter out(contents);
  out.number(record.run);
  out.number(record.rows);
  for (const std::string& text : {record.offset, record.stream, record.kind}) out.text(text);
  out.number(record.is_retired ? 1 : 0);
  replace_file(disk, path, journal::encode_header(kSinkFile, contents));
}

// In format 1, a `nats` sink had a file of its own kind, and a table's sink only an empty marker.
std::optional<SinkPositions::Record> SinkPositions::own_record(const Key& key, const Sink& sink) const try {
  if (disk_.size_of(path_of(key))) return read(path_of(key), kSinkFile);
  if (disk_.size_of(path_of(hash_of(key), ".export"))) return Record{journal_.run_id(), 0, "exported"};
  const std::string subject = key.id.substr(key.id.find(':') + 1);
  const std::string path = path_of(Fingerprint().add(key.stream).add(subject).value(), ".nats");
  return key.kind == "nats" && disk_.size_of(path) ? std::optional(read(path, "WEIRNATS")) : std::nullopt;
} catch (const journal::CorruptFile& error) {
  throw Error(
      fmt::format("{}\n  hint: remove it. {} then starts anew, with the rows from now on; weir replay gives "
                  "the earlier ones",
                  error.what(), sink.name()));
}

SinkPositions::Resumption SinkPositions::resume(const Key& key, Sink& sink,
                                                std::optional<std::uint64_t> rows) {
  SinkPosition position{
      .run = journal_.run_id(), .has_journal = true, .rows = rows.value_or(0), .max_rows = rows.value_or(0)};
  std::optional<Record> record = own_record(key, sink);
  if (record && record->run != position.run) record.reset();
  // A sink of orders that comes back into the config must not get those that were made without it.
  if (record && record->is_retired && sink.send_policy()) record.reset();
  if (record) position.offset = record->offset;

  const auto replaced = std::ranges::find_if(others_, [&](const auto& other) {
    return other.second.run == position.run && other.second.stream == key.stream &&
           other.second.kind == key.kind && !taken_.contains(other.first);
  });
  if (rows && (!record || record->is_retired) && replaced != others_.end()) {
    taken_.insert(replaced->first);
    record = replaced->second;
    position.replaced_offset = record->offset;
  }

  if (rows && record) {
    position.rows = record->rows;
    const std::optional<std::uint64_t> received = sink.inspect(position);
    const std::optional<std::uint64_t> resumed =
        received ? journal_.check_reader({sink.name(), record->rows, *received}, key.stream, *rows)
                 : std::min(record->rows, *rows);
    position.rows = resumed.value_or(*rows);
    position.has_lost_rows = !resumed;
  }

  const auto store = [&disk = disk_, path = path_of(key), key,
                      pin =
                          rows ? journal_.pin(key.stream, position.rows) : nullptr](const SinkPosition& now) {
    write(disk, path, {now.run, now.rows, now.offset, key.stream, key.kind});
    if (pin) pin->rows = now.rows;
  };
  return {position, store};
}

void SinkPositions::retire_others() const {
  for (auto [path, record] : others_) {
    record.is_retired = true;
    write(disk_, path, record);
  }
}

}  // namespace weir
