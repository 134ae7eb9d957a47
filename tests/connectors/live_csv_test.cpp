// Tests how CSV that has no end is read, whatever pieces it arrives in.
#include "connectors/connector_fixture.hpp"
#include "connectors/formats/text_formats.hpp"

namespace weir::testing {
namespace {

/// Gives its bytes in pieces, and then stays silent.
class TricklingReader final : public ByteReader {
 public:
  TricklingReader(std::string_view bytes, std::size_t piece) : rest_(bytes), piece_(piece) {}

  std::optional<std::size_t> read(std::span<char> buffer) override {
    const std::size_t size = rest_.copy(buffer.data(), std::min(piece_, buffer.size()));
    rest_.remove_prefix(size);
    return size;
  }
  Progress progress() const override { return {}; }
  bool is_silent() const { return rest_.empty(); }

 private:
  std::string_view rest_;
  std::size_t piece_;
};

struct LiveCsvFixture : ConnectorFixture {
  LiveCsvFixture() {
    schema = {{"n", Type::Long}, {"note", Type::String}};
    time_column.reset();
  }

  /// A rejected row is given as `!` and its text.
  Lines rows_in_pieces(const std::string& text, std::size_t piece) {
    TricklingReader input(text, piece);
    const RowLayout layout(schema);
    TextDecoder decoder(TextKind::Csv, {layout, {}}, {.options = {.is_live = true}}, log);
    decoder.start(input, "feed");
    Batch batch(100'000);
    RowBatch rows = handle_of(batch);
    while (!input.is_silent()) decoder.decode(rows);
    Lines lines;
    for (const Batch::Entry& entry : batch.entries())
      lines.push_back(entry.rejection != nullptr ? "!" + std::string(entry.origin->raw)
                                                 : row_text(layout, entry.row));
    return lines;
  }

  Lines rows_of(const std::string& body) {
    const std::string text = "n,note\n" + body;
    const Lines whole = rows_in_pieces(text, text.size());
    for (const std::size_t piece : {1, 2, 3, 7}) CHECK(rows_in_pieces(text, piece) == whole);
    return whole;
  }
};

TEST_CASE_FIXTURE(LiveCsvFixture,
                  "a stray quote in live CSV costs one line, as soon as the next row is there") {
  CHECK(rows_of("1,\"a\n2,b\n") == Lines{"!1,\"a", "2|b"});
  CHECK(rows_of("\"1,a\r\n\r\n2,b\r\n") == Lines{"!\"1,a", "2|b"});
  CHECK(rows_of("1,\"a\n2,\"b\"\n") == Lines{"!1,\"a", "2|b"});
  CHECK(rows_of("1,\"a\n2,\"b\n3,c\n") == Lines{"!1,\"a", "!2,\"b", "3|c"});
  CHECK(rows_of("1,\"a\n2,b\n3,c\"\n") == Lines{"!1,\"a", "2|b", "3|c\""});
  CHECK(rows_of("1,\"a\nx,y\n2,b\n") == Lines{"!1,\"a", "!x,y", "2|b"});
}

TEST_CASE_FIXTURE(LiveCsvFixture, "a quoted cell in live CSV may have line breaks, commas and quotes") {
  const Lines rows = rows_of("1,\"Dear Sir,\n\nwell, \"\"no\"\"\n2, he said\"\n3,c\n");
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].starts_with("1|Dear Sir,"));
  CHECK(rows[0].ends_with("2, he said"));
  CHECK(rows[1] == "3|c");
}

TEST_CASE_FIXTURE(LiveCsvFixture, "an open quote in live CSV holds back at most a thousand bad lines") {
  std::string text = "n,note\n1,\"a\n";
  for (int i = 0; i < 999; ++i) text += "x\n";
  CHECK(rows_in_pieces(text, 500).empty());
  CHECK(rows_in_pieces(text + "x\n", 500).size() == 1001);
}

}  // namespace
}  // namespace weir::testing
