// The fuzz target for the binary format in which rows travel over the network.
#include "formats/binary/binding_messages.hpp"
#include "formats/json/json_row.hpp"
#include "formats/utf8.hpp"
#include "fuzz/targets.hpp"
#include "weir/error.hpp"

namespace weir::fuzz {
namespace {

/// Decodes a message of rows, and returns it encoded again as Weir would send it.
std::string read_rows(const Schema& schema, std::string_view message) {
  SentRowReader rows(schema);
  std::string again = start_of_rows_message(rows.start(message));
  while (!rows.is_at_end()) {
    const SentRow row = rows.next();
    append_sent_row(again, rows.layout(), row);
    std::string json;
    append_json_object(json, rows.layout().columns(), row.bytes);
    require(is_utf8(json), "a row is UTF-8");
  }
  return again;
}

}  // namespace

// The input is the size of a publisher's Hello message, that message, and then a message of rows.
void binary(std::string_view bytes) {
  Hello hello;
  std::string rows;
  try {
    BinaryReader in(bytes);
    const std::string_view first = in.text();
    hello = Hello::decode(first);
    rows = read_rows(hello.schema, bytes.substr(first.end() - bytes.begin()));
  } catch (const Error&) {
    return;
  }
  require(read_rows(Hello::decode(hello.encoded()).schema, rows) == rows,
          "what is taken is passed on unchanged");
}

}  // namespace weir::fuzz
