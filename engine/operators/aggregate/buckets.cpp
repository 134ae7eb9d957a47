// The groups that close by a Completion: those of a key such as time_bucket(...), and totals of a whole run.
#include "operators/aggregate/grouping.hpp"
#include "operators/core/deadlines.hpp"

namespace weir {
namespace {

class Buckets final : public Grouping {
 public:
  explicit Buckets(const OperatorSetup& setup)
      : Grouping(setup),
        completion_(group().window->completion),
        groups_(*setup.keys.front(), group().keys,
                keyed_aggregation(group().aggregates, lower::Lifetime::Growing, lower::RowOrder::OwnTime),
                context()),
        open_(completion_, context(), setup.execution_context.scheduler, setup.rank) {
    compile_closing(groups_);
  }

  void emit_row(PipelineBuilder& pipeline, std::size_t /*port*/) override {
    lower::Emitter& code = pipeline.code();
    const Prepared row = emit_preparation(pipeline, groups_.aggregation());
    const lower::OwnTime time = emit_placement(pipeline);
    const ir::Address state = groups_.states().emit_place(pipeline, row.key);
    groups_.states().emit_start_if_absent(pipeline, state, [&] {
      const ir::Int key = completion_.key ? emit_deadline_key(code, row.key.values[*completion_.key])
                                          : code.constant(kNoTime);
      code.call_out<open_group>(code.pointer(this), code.pointer_to(state), key, pipeline.flat_input());
      code.branch_if(code.load(code.fixed(&is_left_out_), ir::Width::U8), pipeline.skip());
    });
    groups_.aggregation().emit_add({code, state, {}, time}, row.arguments);
  }

  void on_end_of_input() override { ask_for_last_turn(); }

  void on_timer() override {
    close_due_groups(/*is_last_turn=*/false);
    if (!is_last_turn(open_.next_due())) return;
    // As in SQL, a total with no keys has its row even if no row was counted.
    if (group().keys.empty() && groups_.states().size() == 0) restore_group({});
    close_due_groups(/*is_last_turn=*/true);
  }

  Nanos next_rows_due() const override { return std::min(open_.next_due(), last_turn_due()); }

  void save(const StateWriter& state) const override {
    groups_.save(state, "groups");
    open_.save(state, "deadlines");
    lower::KeyCodec keys(groups_.key_layout(), context());
    StateRows order = state.add("order", groups_.key_layout().schema());
    open_.for_each([&](const std::byte* each) { order.add(RowPart(keys, groups_.states().key_of(each))); });
  }

  void restore(const StateReader& state) override {
    for (const StateRow& key : state.rows("order")) restore_group(key);
    groups_.restore(state, "groups");
    open_.restore(state, "deadlines");
    if (state.rows("order").empty()) adopt_running_groups(state.rows("groups"));
  }

 private:
  static void open_group(Buckets* self, std::byte* state, Nanos key, const std::byte* row) {
    self->is_left_out_ = self->open_.has_closed(key, self->is_late_row());
    if (self->is_left_out_) return self->leave_out_of_bucket(key, row);
    self->open_.add(key, state);
  }

  Nanos time_in(const StateRow& key) const {
    return completion_.key && !is_null(key[*completion_.key]) ? integer_at(key, *completion_.key) : kNoTime;
  }

  std::byte* state_of(const StateRow& key) {
    if (!codec_) codec_.emplace(groups_.key_layout(), context());
    return groups_.states().start(codec_->encode(key));
  }

  void restore_group(const StateRow& key) { open_.add(time_in(key), state_of(key)); }

  // Release 0.3.0 saved these as running groups. It has emitted the last row of each that is complete.
  void adopt_running_groups(const SavedRows& groups) {
    for (const StateRow& key : groups) {
      completion_.bound.latest_time(time_in(key)) >= context().now ? restore_group(key)
                                                                   : groups_.states().erase(state_of(key));
    }
  }

  void close_due_groups(bool is_last_turn) {
    for (std::vector<std::byte*> due; !(due = open_.take_due(is_last_turn)).empty();) {
      for (std::byte* const state : due) {
        close(groups_, state, kNoTime);
        groups_.states().erase(state);
      }
    }
    groups_.states().collect();
  }

  const plan::Completion& completion_;
  KeyedAggregates groups_;
  Deadlines<std::byte*> open_;
  std::optional<lower::KeyCodec> codec_;
  /// The result of `open_group`.
  bool is_left_out_ = false;
};

}  // namespace

std::unique_ptr<Operator> make_buckets(const OperatorSetup& setup) {
  return std::make_unique<Buckets>(setup);
}

}  // namespace weir
