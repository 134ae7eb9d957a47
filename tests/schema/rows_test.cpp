#include "schema/row_copy.hpp"
#include "schema/row_mapper.hpp"
#include "support/messages.hpp"
#include "support/row_text.hpp"

namespace weir::testing {
namespace {

struct EveryType {
  RowLayout layout{Schema{{"b", Type::Bool},
                          {"i", Type::Int},
                          {"s", Type::String},
                          {"l", Type::Long},
                          {"d", Type::Double},
                          {"t", Type::Timestamp},
                          {"v", Type::Interval}}};
  std::vector<Value> values{1, -7, "IBM", std::int64_t{1} << 40U, 2.5, kDay, -kSecond};
  std::vector<std::byte> row = row_of(layout, values);

  void spoil_borrowed_string() { std::get<std::string>(values[2])[0] = '?'; }
};

TEST_CASE_FIXTURE(EveryType, "a row gives back its values, each aligned") {
  CHECK(layout.read(row.data()) == values);
  CHECK(layout.size() % 8 == 0);
  for (const Column& column : layout.columns()) {
    CHECK(column.place.offset % std::min(column.type.width(), 8U) == 0);
  }
}

TEST_CASE("each of many columns has a null bit of its own") {
  const RowLayout layout(Schema(20, {"b", Type::Bool}));
  for (std::size_t i = 0; i < 20; ++i) {
    std::vector<Value> values(20, 1);
    values[i] = {};
    CHECK(layout.read(row_of(layout, values).data()) == values);
  }
}

TEST_CASE_FIXTURE(EveryType, "a view reads the same row under other names") {
  const RowLayout view = layout.view({{"price", Type::Double}, {"symbol", Type::String}}, {4, 2});
  CHECK(row_text(view, row.data()) == "2.5|IBM");
  CHECK(field_names(view.schema()) == Lines{"price", "symbol"});
  CHECK(view.size() == layout.size());
}

TEST_CASE_FIXTURE(EveryType, "a kept row owns its strings, and releasing it frees them for the next") {
  Pool pool;
  std::byte* kept = kept_row(layout, row.data(), pool);
  const void* text = layout[2].place.load<Text>(kept).data;
  spoil_borrowed_string();
  CHECK(row_text(layout, kept) == "true|-7|IBM|1099511627776|2.5|1970-01-02T00:00:00Z|-1");
  release_row(layout, kept, pool);
  CHECK(kept_row(layout, row.data(), pool) == kept);
  CHECK(static_cast<const void*>(layout[2].place.load<Text>(kept).data) == text);
}

TEST_CASE_FIXTURE(EveryType, "a mapper copies every type, and NULL, into its arena") {
  const RowMapper mapper(layout, layout, same_columns(values.size()));
  Arena arena;
  const std::vector<Value> expected = values;
  const std::byte* mapped = mapper.map(row.data(), arena);
  spoil_borrowed_string();
  CHECK(layout.read(mapped) == expected);

  const std::vector<Value> nulls(values.size());
  CHECK(layout.read(mapper.map(row_of(layout, nulls).data(), arena)) == nulls);
}

TEST_CASE_FIXTURE(EveryType, "a mapper gives an unmapped column its DEFAULT only if it is NOT NULL") {
  const RowLayout to(Schema{{"d", Type::Double},
                            {"venue", Type::String, true, "X"},
                            {"note", Type::String, false, "unused"},
                            {"i", Type::Int}});
  Arena arena;
  CHECK(row_text(to, RowMapper(layout, to, {4, {}, {}, 1}).map(row.data(), arena)) == "2.5|X|NULL|-7");
}

}  // namespace
}  // namespace weir::testing
