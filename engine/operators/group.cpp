#include "operators/keyed_aggregates.hpp"
#include "operators/operator.hpp"

namespace weir {
namespace {

using lower::Status;
using Kind = plan::Expression::Kind;

// What the two kinds of GROUP BY share. Their kernels on a group take its record as their row.
class Grouping : public Operator {
 public:
  void save(const StateWriter& state) const override { groups_.save(state, "groups"); }
  void restore(const StateReader& state) override { groups_.restore(state, "groups"); }

 protected:
  explicit Grouping(const OperatorSetup& setup)
      : Operator(setup),
        group_(*node().as<plan::Group>()),
        groups_(group_.keys, group_.aggregates, lower::Lifetime::Growing, context()),
        entry_(groups_.aggregation().entry_size()) {
    lower::Emitter code;
    lower::Expressions values(code, lower::input_columns(code, input()));
    values.filter(group_.filter);
    groups_.emit_preparation(values, code.fixed(entry_.data()));
    prepare_ = compile(code);
  }

  bool prepare(const std::byte* row) {
    const std::array rows{row};
    const Status status = prepare_.run(context(), rows.data());
    if (status != Status::Done) drop(status, prepare_, input(), row);
    return status == Status::Done;
  }

  Status run_on(const lower::Kernel& kernel, Slot slot) {
    const std::array rows{groups_.table().record(slot)};
    return kernel.run(context(), rows.data());
  }

  lower::AccumulatorSite site_in(lower::Emitter& code) const {
    return {code, ir::Address{code.row(0)} + groups_.table().payload_offset(), code.fixed(entry_.data())};
  }

  lower::Scalar key_or_result(const lower::AccumulatorSite& site, const plan::Expression& part) const {
    if (part.kind == Kind::Result) return groups_.aggregation().emit_result(site, part.index);
    return groups_.key_layout().emit_column(site.code, part.index, {site.code.row(0)});
  }

  const plan::Group& group() const { return group_; }
  KeyedAggregates& groups() { return groups_; }

 private:
  const plan::Group& group_;
  KeyedAggregates groups_;
  std::vector<std::byte> entry_;
  lower::Kernel prepare_;
};

class RunningGroup final : public Grouping {
 public:
  explicit RunningGroup(const OperatorSetup& setup) : Grouping(setup) {
    lower::Emitter code;
    const lower::AccumulatorSite site = site_in(code);
    groups().aggregation().emit_add(site);
    lower::Expressions values(code, [&](const plan::Expression& part) { return key_or_result(site, part); });
    emit_output(values);
    update_ = compile(code);
  }

  void receive(const std::byte* row) override {
    if (prepare(row)) conclude(run_on(update_, groups().slot_of_row()), update_, row);
  }

 private:
  lower::Kernel update_;
};

// Rows come in time order, so one window is open at most.
class Tumble final : public Grouping {
 public:
  explicit Tumble(const OperatorSetup& setup) : Grouping(setup) {
    lower::Emitter adding;
    groups().aggregation().emit_add(site_in(adding));
    add_ = compile(adding);

    lower::Emitter code;
    const lower::AccumulatorSite site = site_in(code);
    lower::Expressions values(code, [&](const plan::Expression& part) {
      if (part.kind != Kind::WindowStart && part.kind != Kind::WindowEnd) return key_or_result(site, part);
      const ir::Int start = code.load(code.fixed(&start_));
      const Nanos offset = part.kind == Kind::WindowEnd ? *group().width : 0;
      return lower::Scalar{Type::Timestamp, code.binary(ir::Op::Add, start, offset)};
    });
    emit_output(values);
    close_ = compile(code);
  }

  void receive(const std::byte* row) override {
    if (prepare(row) && (start_ != kNoTime || open_window(row))) run_on(add_, groups().slot_of_row());
  }

  void on_timer() override {
    groups().table().for_each([&](Slot slot) {
      const Status status = run_on(close_, slot);
      if (status == Status::Done) return publish_output();
      if (status != Status::Skipped) fail_group(status, slot);
    });
    groups().clear();
    start_ = kNoTime;
  }

  void save(const StateWriter& state) const override {
    Grouping::save(state);
    const StateRows windows = state.add("window", {{"start", Type::Timestamp}});
    if (start_ != kNoTime) windows.add({start_});
  }

  void restore(const StateReader& state) override {
    Grouping::restore(state);
    for (const StateRow& window : state.rows("window")) open_at(integer_at(window, 0));
  }

 private:
  bool open_window(const std::byte* row) {
    if (!has_time_for(row)) return false;
    const Nanos start = shifted(context().now, -floor_remainder(context().now, *group().width));
    if (start == kNoTime || shifted(start, *group().width) == kEndOfTime) {
      fail("the row's window reaches past the years 1677 to 2262, which a timestamp holds", input(), row);
      return false;
    }
    open_at(start);
    return true;
  }

  void open_at(Nanos start) {
    start_ = start;
    set_timer(start + *group().width - 1);
  }

  // The group's rows are gone, so its key stands for them.
  void fail_group(Status status, Slot slot) {
    if (!codec_) codec_.emplace(groups().key_layout(), context());
    fail(close_.message_of(status), codec_->row_layout(), codec_->decode(groups().table().key(slot)));
  }

  Nanos start_ = kNoTime;
  lower::Kernel add_;
  lower::Kernel close_;
  std::optional<lower::KeyCodec> codec_;
};

}  // namespace

std::unique_ptr<Operator> make_group(const OperatorSetup& setup) {
  if (setup.node.as<plan::Group>()->width) return std::make_unique<Tumble>(setup);
  return std::make_unique<RunningGroup>(setup);
}

}  // namespace weir
