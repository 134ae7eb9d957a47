// The fuzz targets for CSV and JSON Lines. A file must read the same whole and in small chunks.
#include "formats/csv/csv_reader.hpp"
#include "formats/json/json_lines_reader.hpp"
#include "formats/json/json_row.hpp"
#include "formats/utf8.hpp"
#include "fuzz/targets.hpp"
#include "support/memory_file.hpp"
#include "support/memory_log.hpp"
#include "weir/error.hpp"

namespace weir::fuzz {
namespace {

const RowLayout& layout() {
  static const RowLayout layout(Schema{{"time", Type::Timestamp},
                                       {"name", Type::string(8)},
                                       {"size", Type::Int, true, 1},
                                       {"price", Type::decimal(20, 4)},
                                       {"rate", Type::Double},
                                       {"leg", Type::tuple({{"ok", Type::Bool}, {"took", Type::Interval}})},
                                       {"tags", Type::list(Type::Blob)}});
  return layout;
}

// The first byte of the fuzzer's input chooses the reader's options.
TextOptions options_of(unsigned bits) {
  TextOptions options;
  options.has_header = (bits & 1U) == 0;
  if ((bits & 2U) != 0) options.decimal = ',';
  if ((bits & 4U) != 0) options.time_format = "%d/%m/%Y";
  if ((bits & 8U) != 0) options.timezone = TimeZone("Europe/Berlin");
  options.is_live = (bits & 16U) != 0;
  options.is_from_network = (bits & 48U) == 48U;
  if ((bits & 64U) != 0) options.root = "data";
  if ((bits & 128U) != 0) options.matches = {{"e", "t"}};
  if ((bits & 65U) == 65U) options.columns = {{"name", "e"}, {"size", "1"}, {"leg", "$.-1.leg"}};
  return options;
}

std::string all_of(RowReader& reader) {
  std::string text;
  try {
    for (Arena arena;; reader.fill()) {
      while (const std::byte* row = reader.next(arena)) {
        append_json_object(text, layout().columns(), row);
        if (reader.faults().empty()) continue;
        text.append(reader.faults().rejection().message)
            .append(reader.origin().source)
            .append(reader.origin().raw);
      }
      if (reader.at_end()) break;
    }
    require(is_utf8(text), "rows and rejects are UTF-8");
  } catch (const Error& error) {
    text += error.what();
  }
  return text;
}

template <class Reader, class... Arguments>
void read_in_two_ways(std::string_view bytes, Arguments... arguments) {
  if (bytes.empty()) return;
  const auto read = [&](std::size_t chunk_size) {
    testing::MemoryReader file(std::string(bytes.substr(1)), chunk_size);
    testing::MemoryLog log;
    Reader reader(file, "fuzz", layout(), arguments..., log,
                  options_of(static_cast<unsigned char>(bytes[0])));
    return all_of(reader) + log.text();
  };
  require(read(bytes.size()) == read(1 + bytes.size() % 13), "the result does not depend on the chunks");
}

}  // namespace

void csv(std::string_view bytes) { read_in_two_ways<CsvReader>(bytes, std::nullopt); }
void json_lines(std::string_view bytes) { read_in_two_ways<JsonLinesReader>(bytes); }

}  // namespace weir::fuzz
