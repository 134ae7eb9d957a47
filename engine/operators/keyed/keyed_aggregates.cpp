#include "operators/keyed/keyed_aggregates.hpp"

#include "functions/aggregate/word_set.hpp"
#include "schema/row_copy.hpp"

namespace weir {
namespace {

std::string role_of_values(const std::string& role, std::size_t number) {
  return role + ":values" + std::to_string(number);
}

std::string role_of_words(const std::string& role, std::size_t number) {
  return role + ":distinct" + std::to_string(number);
}

WordSet* set_at(std::byte* place) { return reinterpret_cast<WordSet*>(place); }

std::vector<std::byte> blank_state(const lower::Aggregation& aggregation, std::size_t extra) {
  std::vector<std::byte> blank(aggregation.totals().size() + extra);
  aggregation.totals().write_defaults(blank.data());
  aggregation.own_times().write_defaults(blank.data());
  return blank;
}

}  // namespace

KeyedAggregates::KeyedAggregates(SharedKeys& table, const std::vector<plan::Expr>& keys,
                                 lower::Aggregation aggregation, KernelContext& context,
                                 KeyedState::Options options, std::size_t extra)
    : keys_(keys),
      context_(context),
      aggregation_(std::move(aggregation)),
      states_(table, keys, blank_state(aggregation_, extra), context, with_release(std::move(options))),
      row_key_(key_layout().words()) {}

KeyedState::Options KeyedAggregates::with_release(KeyedState::Options options) {
  if (aggregation_.totals().strings().empty() && aggregation_.collections().empty() &&
      aggregation_.word_sets().empty())
    return options;
  options.release = [this, owners = std::move(options.release)](std::byte* state) {
    release_strings(aggregation_.totals(), state, context_.pool);
    for (const lower::Collection& values : aggregation_.collections())
      values.rows->clear(values.in(state), context_.pool);
    for (const std::size_t set : aggregation_.word_sets()) set_at(state + set)->clear(context_.pool);
    if (owners) owners(state);
  };
  return options;
}

void KeyedAggregates::emit_preparation(lower::Expressions& values, ir::Address entry) const {
  key_layout().emit_encoding(values, keys_, lower::KeyLayout::Use::Group,
                             values.code().fixed(row_key_.data()));
  aggregation_.emit_arguments(values, entry);
}

lower::Scalar KeyedAggregates::emit_part(const lower::AccumulatorTarget& site,
                                         const plan::Expression& part) const {
  if (part.kind == plan::Expression::Kind::Result) return aggregation_.emit_result(site, part.index);
  return key_layout().emit_column(site.code, part.index, states_.key_of(site.state));
}

std::span<const lower::Collection> KeyedAggregates::saved_collections() const {
  return std::span(aggregation_.collections())
      .first(aggregation_.lifetime() == lower::Lifetime::Growing ? aggregation_.collections().size() : 0);
}

void KeyedAggregates::save(const StateWriter& state, const std::string& role) const {
  lower::KeyCodec keys(key_layout(), context_);
  const auto save_columns = [&](const std::string& table, const RowLayout& columns) {
    StateRows rows = state.add(table, concatenated(key_layout().schema(), columns.schema()));
    states_.for_each(
        [&](std::byte* each) { rows.add(RowPart(keys, states_.key_of(each)), RowPart(columns, each)); });
  };
  save_columns(role, aggregation_.totals());
  if (!aggregation_.own_times().columns().empty()) save_columns(late_role(role), aggregation_.own_times());
  std::size_t number = 0;
  for (const lower::Collection& collection : saved_collections()) {
    const Column& column = collection.rows->layout()[0];
    StateRows values = state.add(role_of_values(role, ++number),
                                 concatenated(key_layout().schema(), {column, {"count", Type::Long}}));
    states_.for_each([&](std::byte* each) {
      const RowPart key(keys, states_.key_of(each));
      SortedRows::for_each(collection.in(each).root, [&](const SortedRows::Node& node) {
        values.add(key, RowPart({&column, 1}, node.row()), node.count);
        return true;
      });
    });
  }
  number = 0;
  for (const std::size_t set : aggregation_.word_sets()) {
    StateRows words =
        state.add(role_of_words(role, ++number), concatenated(key_layout().schema(), {{"word", Type::Long}}));
    states_.for_each([&](std::byte* each) {
      const RowPart key(keys, states_.key_of(each));
      for (const std::int64_t word : set_at(each + set)->in_order()) words.add(key, word);
    });
  }
}

void KeyedAggregates::restore(const StateReader& state, const std::string& role) {
  lower::KeyCodec keys(key_layout(), context_);
  const auto restore_columns = [&](const std::string& table, const RowLayout& columns) {
    for (const StateRow& row : state.rows(table))
      keep_values(columns, std::span(row).subspan(keys_.size()), states_.start(keys.encode(row)),
                  context_.pool);
  };
  restore_columns(role, aggregation_.totals());
  restore_columns(late_role(role), aggregation_.own_times());
  std::size_t number = 0;
  for (const lower::Collection& collection : saved_collections()) {
    const RowLayout& layout = collection.rows->layout();
    std::vector<std::byte> value(layout.size());
    for (const StateRow& row : state.rows(role_of_values(role, ++number))) {
      layout.write(value.data(), std::span(row).subspan(keys_.size()));
      collection.rows->add(collection.in(states_.start(keys.encode(row))), value.data(),
                           integer_at(row, row.size() - 1), context_.pool);
    }
  }
  number = 0;
  for (const std::size_t set : aggregation_.word_sets()) {
    for (const StateRow& row : state.rows(role_of_words(role, ++number)))
      WordSet::add(set_at(states_.start(keys.encode(row)) + set), integer_at(row, row.size() - 1),
                   &context_.pool);
  }
}

}  // namespace weir
