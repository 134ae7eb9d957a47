#include <algorithm>

#include "operators/operator.hpp"
#include "schema/row_copy.hpp"
#include "store/key_table.hpp"

namespace weir {
namespace {

using lower::KeyLayout;
using lower::Status;
using Kind = plan::Expression::Kind;

// The right side's columns that the join's result uses, each once.
std::vector<plan::Expr> right_columns_of(const plan::Node& node) {
  std::vector<plan::Expr> columns;
  const auto collect = [&](const plan::Expr& part) -> plan::Expr {
    if (part->kind == Kind::RightInput) plan::intern(columns, part);
    return nullptr;
  };
  if (node.condition) plan::rewritten(node.condition, collect);
  for (const plan::Expr& output : node.outputs) plan::rewritten(output, collect);
  return columns;
}

Schema schema_of(const std::vector<plan::Expr>& columns, const RowLayout& right) {
  Schema schema;
  for (const plan::Expr& column : columns) schema.push_back({right[column->index].name, column->type});
  return schema;
}

// Holds the latest right row of each key and, for a strict join, the latest of an earlier time.
class AsOfJoin final : public Operator {
 public:
  explicit AsOfJoin(const OperatorSetup& setup)
      : Operator(setup),
        join_(*node().as<plan::AsOfJoin>()),
        is_strict_(!join_.strict_times.empty()),
        held_columns_(right_columns_of(node())),
        held_(schema_of(held_columns_, input(1))),
        key_layout_(join_.right_keys),
        table_(key_layout_, sizeof(Latest) + held_.size() * (is_strict_ ? 2 : 1), context().pool),
        key_(key_layout_.words()),
        arrived_(held_.size()),
        all_null_(held_.size()) {
    add_inlet(right_side_);
    held_.write_defaults(all_null_.data());
    compile_sides();
    compile_output();
  }

  void receive(const std::byte* row) override {
    std::array<const std::byte*, 2> rows{row, nullptr};
    const Status keyed = left_.run(context(), rows.data());
    if (keyed > Status::Skipped) return drop(keyed, left_, input(), row);
    const Slot slot = keyed == Status::Done ? table_.find(key_.data()) : KeyTable::kAbsent;
    const std::optional<const std::byte*> match = slot != KeyTable::kAbsent ? match_in(slot) : std::nullopt;
    if (!match && !join_.keeps_unmatched) return;
    rows[1] = match.value_or(all_null_.data());
    conclude(output_.run(context(), rows.data()), output_, row);
  }

  void save(const StateWriter& state) const override {
    lower::KeyCodec keys(key_layout_, context());
    const Schema times{{"time", Type::Timestamp}, {"claimed_time", Type::Timestamp}};
    const StateRows rows =
        state.add("latest", concatenated(concatenated(key_layout_.schema(), held_.schema()), times));
    table_.for_each([&](Slot slot) {
      const std::byte* payload = table_.payload(slot);
      const auto& latest = *reinterpret_cast<const Latest*>(payload);
      const auto add = [&](bool which, const StateRow& its_times) {
        const StateRow values = held_.read(payload + offset_of(which));
        rows.add(concatenated(concatenated(keys.values_of(table_.key(slot)), values), its_times));
      };
      if (latest.has_earlier) add(!latest.which, {kNoTime, kNoTime});
      add(latest.which, {latest.time, latest.claimed_time});
    });
  }

  void restore(const StateReader& state) override {
    lower::KeyCodec keys(key_layout_, context());
    for (const StateRow& row : state.rows("latest")) {
      held_.write(arrived_.data(), std::span(row).subspan(join_.right_keys.size()));
      hold(keys.encode(row), integer_at(row, row.size() - 2), integer_at(row, row.size() - 1));
    }
  }

 private:
  // One or two rows follow it.
  struct Latest {
    Nanos time;
    Nanos claimed_time;
    /// Whether the latest row is the second.
    bool which;
    bool has_earlier;
  };

  struct RightSide final : RowReceiver {
    explicit RightSide(AsOfJoin& owner) : join(owner) {}
    void receive(const std::byte* row) override { join.receive_right(row); }

    AsOfJoin& join;
  };

  void compile_sides() {
    lower::Emitter left;
    lower::Expressions left_values(left, lower::input_columns(left, input(0)));
    key_layout_.emit_encoding(left_values, join_.left_keys, KeyLayout::Use::Join, left.fixed(key_.data()));
    left_ = compile(left);

    lower::Emitter right;
    lower::Expressions right_values(right, lower::input_columns(right, input(1)));
    key_layout_.emit_encoding(right_values, join_.right_keys, KeyLayout::Use::Join, right.fixed(key_.data()));
    right_values.write_row(held_columns_, held_, right.fixed(arrived_.data()));
    right_ = compile(right);
  }

  void compile_output() {
    lower::Emitter code;
    const lower::Supplier left_columns = lower::input_columns(code, input(0));
    lower::Expressions values(code, [&](const plan::Expression& part) {
      if (part.kind == Kind::Input) return left_columns(part);
      const auto held = std::ranges::find(held_columns_, part.index, &plan::Expression::index);
      return code.load_column({code.row(1)}, held_[held - held_columns_.begin()], part.may_be_null);
    });
    emit_output(values);
    output_ = compile(code);
  }

  // No branch, as `which` is as good as random.
  std::size_t offset_of(bool which) const {
    return sizeof(Latest) + static_cast<std::size_t>(which) * held_.size();
  }

  std::optional<const std::byte*> match_in(Slot slot) const {
    const std::byte* payload = table_.payload(slot);
    const auto& latest = *reinterpret_cast<const Latest*>(payload);
    if (!is_strict_ || latest.time < context().now) return payload + offset_of(latest.which);
    if (latest.has_earlier) return payload + offset_of(!latest.which);
    return std::nullopt;
  }

  void receive_right(const std::byte* row) {
    const std::array rows{row};
    const Status status = right_.run(context(), rows.data());
    if (status != Status::Done) return drop(status, right_, input(1), row);
    hold(key_.data(), context().now, context().claimed_time);
  }

  [[gnu::always_inline]] void hold(const KeyWord* key, Nanos time, Nanos claimed_time) {
    const Slot found = table_.find(key);
    std::byte* payload = table_.payload(found != KeyTable::kAbsent ? found : table_.insert(key));
    auto& latest = *reinterpret_cast<Latest*>(payload);
    if (found == KeyTable::kAbsent) {
      latest = {};
    } else if (claimed_time < latest.claimed_time) {
      return;
    } else if (is_strict_ && time > latest.time) {
      latest.which = !latest.which;
      if (latest.has_earlier) release_strings(held_, payload + offset_of(latest.which), context().pool);
      latest.has_earlier = true;
    } else {
      release_strings(held_, payload + offset_of(latest.which), context().pool);
    }
    latest.time = time;
    latest.claimed_time = claimed_time;
    std::byte* held = payload + offset_of(latest.which);
    copy_words(held, arrived_.data(), held_.size());
    keep_strings(held_, held, context().pool);
  }

  const plan::AsOfJoin& join_;
  bool is_strict_;
  std::vector<plan::Expr> held_columns_;
  RowLayout held_;
  KeyLayout key_layout_;
  KeyTable table_;
  std::vector<KeyWord> key_;
  std::vector<std::byte> arrived_;
  std::vector<std::byte> all_null_;
  RightSide right_side_{*this};
  lower::Kernel left_;
  lower::Kernel right_;
  lower::Kernel output_;
};

}  // namespace

std::unique_ptr<Operator> make_as_of_join(const OperatorSetup& setup) {
  return std::make_unique<AsOfJoin>(setup);
}

}  // namespace weir
