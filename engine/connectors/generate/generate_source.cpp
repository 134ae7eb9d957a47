#include "connectors/generate/generate_source.hpp"

#include <limits>
#include <utility>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "connectors/generate/trade_generator.hpp"
#include "runtime/channel/batch_state.hpp"
#include "schema/binding_rules.hpp"
#include "schema/row_mapper.hpp"
#include "schema/widening.hpp"

namespace weir {
namespace {

constexpr std::int64_t kMaxLong = std::numeric_limits<std::int64_t>::max();

/// A config key of the source, with its default and its allowed range.
struct Key {
  const char* name;
  Type::Kind type;
  std::int64_t by_default;
  std::int64_t min = -kMaxLong - 1;
  std::int64_t max = kMaxLong;
  std::string_view range_in_words = {};
};

constexpr Nanos kOpeningBellOf2024 = 1'704'205'800 * kSecond;

constexpr Key kRows{"generate.rows", Type::Long, 1'000'000, 0, kMaxLong, "0 or more"};
constexpr Key kSeed{"generate.seed", Type::Long, 1};
constexpr Key kSymbols{"generate.symbols",          Type::Long,         100, 1,
                       TradeGenerator::kMaxSymbols, "from 1 to 100,000"};
constexpr Key kStart{"generate.start", Type::Timestamp, kOpeningBellOf2024};
constexpr Key kStep{"generate.step", Type::Interval, kMillisecond, 0, kWeek, "from 0 to 1 week"};

std::int64_t value_of(const Key& key, const Settings& settings) {
  const Setting* setting = settings.find(key.name);
  if (setting == nullptr) return key.by_default;
  const auto value = std::get<std::int64_t>(setting->as(key.type));
  if (value < key.min || value > key.max) {
    fail_at(setting->where, fmt::format("'{}' must be {}, but is '{}'", key.name, key.range_in_words,
                                        excerpt(setting->text)));
  }
  return value;
}

// The location for a diagnostic that concerns no single key.
Location location_of_settings(const Settings& settings) {
  return settings.all().empty() ? Location{} : settings.all().front().where;
}

TradeGenerator::Options generator_options(const Settings& settings, std::int64_t rows) {
  const TradeGenerator::Options options{.seed = static_cast<std::uint64_t>(value_of(kSeed, settings)),
                                        .symbols = static_cast<std::size_t>(value_of(kSymbols, settings)),
                                        .start = value_of(kStart, settings),
                                        .mean_gap = value_of(kStep, settings)};
  if (options.start + (__int128_t{rows} * 2 * options.mean_gap) >= kEndOfTime) {
    fail_at(location_of_settings(settings),
            "the generated trades could run past the year 2262, where timestamps end",
            fmt::format("lower '{}' or '{}'", kRows.name, kStep.name));
  }
  return options;
}

ColumnMapping checked_mapping(const ConnectorRequest& request) {
  const Schema trades = TradeGenerator::schema();
  ColumnMapping mapping = map_columns(trades, request.layout.schema());
  for (const std::string& near_miss : mapping.near_misses) {
    request.log.warning(fmt::format("generated trades for {}: {}", request.stream_name, near_miss));
  }

  std::vector<std::string> columns;
  for (const Field& field : trades) columns.push_back(fmt::format("{} {}", field.name, field.type.name()));
  const std::string hint = "they have: " + joined(columns);
  for (std::size_t i = 0; i < mapping.sources.size(); ++i) {
    const Column& column = request.layout[i];
    if (!mapping.sources[i] || always_fits(trades[*mapping.sources[i]].type, column.type)) continue;
    fail_at(
        location_of_settings(request.settings),
        fmt::format("generated trades do not fit column '{}', {}", column.name, type_and_location(column)),
        hint);
  }
  if (!mapping.unfilled.empty()) {
    fail_at(location_of_settings(request.settings),
            fmt::format("generated trades leave NOT NULL columns of {} with no value: {}",
                        request.stream_name, joined(mapping.unfilled)),
            hint);
  }
  if (mapping.dropped.size() == trades.size()) {
    fail_at(location_of_settings(request.settings),
            fmt::format("generated trades fill no column of {}", request.stream_name), hint);
  }
  return mapping;
}

class GenerateSource final : public Source {
 public:
  explicit GenerateSource(const ConnectorRequest& request)
      : rows_(value_of(kRows, request.settings)),
        generator_(generator_options(request.settings, rows_)),
        mapper_(generator_.layout(), request.layout, checked_mapping(request).sources),
        has_journal_(request.journal_disk != nullptr) {
    for (const Key& key : {kSeed, kSymbols, kStart, kStep})
      stamp_ += fmt::format(" {}", value_of(key, request.settings));
    if (request.time_column) time_place_ = request.layout.parts()[*request.time_column].place;
  }

  std::string name() const override { return "<generate>"; }
  std::optional<std::string> id() const override { return has_journal_ ? std::optional("") : std::nullopt; }
  Progress progress() const override { return {static_cast<std::uint64_t>(rows_made_), rows_}; }

  // Different settings generate different rows, so the journal treats them as a different file.
  void open(ConnectorContext& /*context*/, const Offsets& offsets) override {
    if (offsets.parts.contains(stamp_)) repeats_ = offsets.parts.at(stamp_).rows;
    if (std::cmp_greater_equal(repeats_, rows_)) rows_made_ = rows_;
  }

  bool read(RowBatch& rows) override {
    Batch& batch = batch_of(rows);
    if (has_journal_ && rows_made_ == 0) rows.start_part(stamp_, "", repeats_);
    for (; rows_made_ < rows_ && !batch.is_full(); ++rows_made_) {
      const std::byte* row = mapper_.map(generator_.next(), batch.arena());
      batch.add({.row = row, .time = time_place_ ? time_place_->load<Nanos>(row) : kNoTime});
    }

    return rows_made_ < rows_;
  }

 private:
  std::int64_t rows_;
  std::int64_t rows_made_ = 0;
  TradeGenerator generator_;
  RowMapper mapper_;
  bool has_journal_;
  std::optional<Place> time_place_;
  /// The source's file name in the journal. It lists the settings that decide the rows' values.
  std::string stamp_ = "<generate>";
  std::uint64_t repeats_ = 0;
};

}  // namespace

std::unique_ptr<Source> generate_source(const ConnectorRequest& request) {
  if (const Setting* bare = request.settings.find("generate"); bare != nullptr && !bare->text.empty())
    fail_at(bare->where, "'generate' must be a table", "write generate = { rows = 1000 }");
  request.allow_only({"generate", kRows.name, kSeed.name, kSymbols.name, kStart.name, kStep.name});
  return std::make_unique<GenerateSource>(request);
}

}  // namespace weir
