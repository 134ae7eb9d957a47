#include "connectors/file/row_count.hpp"

#include <algorithm>
#include <vector>

#include <weir/error.hpp>

#include "formats/utf8.hpp"

namespace weir {
namespace {

class DiskReader final : public ByteReader {
 public:
  DiskReader(Disk& disk, std::string path, std::uint64_t offset)
      : disk_(disk), path_(std::move(path)), offset_(offset) {}

  std::optional<std::size_t> read(std::span<char> buffer) override {
    const std::size_t size = disk_.read(path_, offset_, buffer.size()).copy(buffer.data(), buffer.size());
    offset_ += size;
    return size == 0 ? std::nullopt : std::optional(size);
  }
  Progress progress() const override { return {}; }

 private:
  Disk& disk_;
  std::string path_;
  std::uint64_t offset_;
};

class RecordCounter {
 public:
  explicit RecordCounter(RecordEnds ends) : has_quotes_(ends == RecordEnds::LineBreaksOutsideQuotes) {}

  void add(std::string_view bytes) {
    for (std::size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos;
         bytes.remove_prefix(end + 1)) {
      add_to_record(bytes.substr(0, end));
      if (!is_in_quotes_) end_record();
    }
    add_to_record(bytes);
  }

  std::uint64_t total() {
    if (record_.find_first_not_of('\0') != std::string::npos) end_record();
    return records_;
  }

 private:
  void add_to_record(std::string_view bytes) {
    record_ += bytes;
    is_in_quotes_ ^= has_quotes_ && std::ranges::count(bytes, '"') % 2 != 0;
  }

  void end_record() {
    records_ += !record_.empty() && is_utf8(record_) ? 1 : 0;
    record_.clear();
  }

  bool has_quotes_;
  bool is_in_quotes_ = false;
  std::string record_;
  std::uint64_t records_ = 0;
};

}  // namespace

RecordEnds record_ends_of(const Format& format) {
  if (format.framing != Format::Framing::Lines) return RecordEnds::Unknown;
  return format.name == "csv" ? RecordEnds::LineBreaksOutsideQuotes : RecordEnds::LineBreaks;
}

std::uint64_t count_records(Disk& disk, const std::string& path, std::uint64_t offset, RecordEnds ends,
                            FileCompression compression) {
  RecordCounter counter(ends);
  const auto text =
      decompressing_reader(std::make_unique<DiskReader>(disk, path, offset), compression, path, path);
  std::vector<char> buffer(std::size_t{64} * 1024);
  try {
    while (const auto size = text->read(buffer)) counter.add({buffer.data(), *size});
  } catch (const Error&) {
    // A crash leaves the last gzip member or zstd frame unfinished.
    if (compression == FileCompression::None) throw;
  }
  return counter.total();
}

}  // namespace weir
