#include "connectors/formats/binary_format.hpp"

#include <fmt/core.h>

#include "formats/binary/binary_codec.hpp"
#include "formats/line_buffer.hpp"
#include "runtime/channel/batch_state.hpp"
#include "runtime/config/connector_request.hpp"
#include "schema/binding_rules.hpp"
#include "schema/row_mapper.hpp"

namespace weir {

namespace {

/// The first bytes of an input, which include the format's version. A schema and rows follow.
constexpr std::string_view kBinaryMagic = "WEIR\x01";

/// What a BinaryReader throws when it runs out of bytes.
constexpr std::string_view kCutShort = "it is cut short";

class BinaryEncoder final : public Encoder {
 public:
  explicit BinaryEncoder(RowLayout layout) : layout_(std::move(layout)) {}

  void begin(std::string& out) override {
    std::string schema;
    BinaryWriter(schema).schema(layout_.schema());
    BinaryWriter(out += kBinaryMagic).text(schema);
  }
  void encode(const RowBatch& rows, std::string& out) override {
    BinaryWriter writer(out);
    for (const InputRow& entry : BatchState::entries_of(rows)) writer.row(layout_.columns(), entry.row);
  }

 private:
  RowLayout layout_;
};

class BinaryDecoder final : public Decoder {
 public:
  explicit BinaryDecoder(const ConnectorRequest& request) : layout_(request.layout), log_(request.log) {}

  void start(ByteReader& input, const std::string& name) override {
    input_ = &input;
    name_ = name;
    buffer_.clear();
    taken_ = wanted_ = 0;
    has_header_ = has_ended_ = false;
  }

  bool decode(RowBatch& rows) override {
    const std::size_t before = rows.size();
    add_rows(rows);
    if (rows.size() == before && !has_ended_) {
      fill();
      add_rows(rows);
    }
    return !has_ended_ || !unread().empty();
  }

  void read_header() override {
    while (unread().empty() ? !has_ended_ : !take_header()) fill();
  }

  void break_off(RowBatch& rows) override {
    if (!unread().empty()) rows.reject("the input breaks off in the middle of a row", "");
  }

 private:
  static constexpr std::size_t kChunkBytes = std::size_t{64} << 10U;

  /// The schema of the latest input, and its mapping to the stream's columns.
  struct Columns {
    std::string bytes;
    RowLayout layout;
    std::unique_ptr<RowMapper> mapper;
  };

  std::string_view unread() const { return std::string_view(buffer_).substr(taken_); }

  // A long record is parsed again only each time the buffer has doubled, or the input has paused.
  void fill() {
    buffer_.erase(0, std::exchange(taken_, 0));
    for (std::optional<std::size_t> size = kChunkBytes; size == kChunkBytes;) {
      size = input_->read(chunk_);
      buffer_.append(chunk_.data(), size.value_or(0));
      has_ended_ = !size;
      if (buffer_.size() >= wanted_) break;
    }
  }

  // A record does not state its size, so one that is cut short may only be incomplete so far.
  template <class Parse>
  bool parse_record(const Parse& parse) {
    BinaryReader in(unread(), BinaryReader::Writer::Foreign);
    try {
      parse(in);
    } catch (const Error& error) {
      if (has_ended_ || unread().size() > kMaxRecordBytes || error.what() != kCutShort)
        throw Error(fmt::format("{}: {}", name_, error.what()));
      wanted_ = 2 * unread().size();
      return false;
    }
    taken_ = buffer_.size() - in.rest().size();
    wanted_ = 0;
    return true;
  }

  bool take_header() {
    const std::string_view start = unread().substr(0, kBinaryMagic.size());
    if (has_ended_ ? start != kBinaryMagic : !kBinaryMagic.starts_with(start))
      throw Error(fmt::format("{}: it is not in this version's binary format", name_));
    std::string_view schema;
    if (start != kBinaryMagic || !parse_record([&](BinaryReader& in) {
          in = BinaryReader(in.rest().substr(kBinaryMagic.size()), BinaryReader::Writer::Foreign);
          schema = in.text();
        }))
      return false;
    if (!columns_ || columns_->bytes != schema) learn_columns(schema);
    return has_header_ = true;
  }

  void learn_columns(std::string_view bytes) try {
    const Schema schema = BinaryReader(bytes, BinaryReader::Writer::Foreign).schema();
    check_size(schema, {});
    if (schema.empty()) throw Error("it has no columns");
    const ColumnMapping mapping = map_columns(schema, layout_.schema());
    if (!mapping.unfilled.empty())
      throw Error(fmt::format("nothing fills the column '{}'", mapping.unfilled.front()));
    for (const std::string& warning : mapping.warnings()) log_.warning(fmt::format("{}: {}", name_, warning));
    const RowLayout layout(schema);
    columns_ = {std::string(bytes), layout, std::make_unique<RowMapper>(layout, layout_, mapping.sources)};
    sent_.resize(layout.size());
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", name_, error.what()));
  }

  void add_rows(RowBatch& rows) {
    if (unread().empty() || (!has_header_ && !take_header())) return;
    const auto read_row = [&](BinaryReader& in) { in.row(columns_->layout.columns(), sent_.data(), lists_); };
    for (; !unread().empty() && !rows.is_full() && parse_record(read_row); lists_.reset())
      add_unchecked(rows, columns_->mapper->map(sent_.data(), batch_of(rows).arena()));
  }

  RowLayout layout_;
  Log& log_;
  std::optional<Columns> columns_;
  std::vector<std::byte> sent_;
  Arena lists_;

  ByteReader* input_ = nullptr;
  std::string name_;
  std::vector<char> chunk_ = std::vector<char>(kChunkBytes);
  std::string buffer_;
  std::size_t taken_ = 0;
  std::size_t wanted_ = 0;
  bool has_header_ = false;
  bool has_ended_ = false;
};

}  // namespace

Format binary_format() {
  return {.name = "binary",
          .media_types = {"application/vnd.weir.rows"},
          .decoder =
              [](const ConnectorSetup& setup) {
                return std::make_unique<BinaryDecoder>(ConnectorRequest::of(setup));
              },
          .encoder =
              [](const ConnectorSetup& setup) {
                return std::make_unique<BinaryEncoder>(ConnectorRequest::of(setup).layout);
              }};
}

}  // namespace weir
