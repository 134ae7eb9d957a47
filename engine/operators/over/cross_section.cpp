// A frame whose partitions are held until they are complete, and are then sorted and aggregated whole.

#include <algorithm>

#include "operators/core/deadlines.hpp"
#include "operators/keyed/keyed_aggregates.hpp"
#include "operators/over/held_rows.hpp"

namespace weir {
namespace {

// Partitions are computed one after another, so the aggregates need only one state, under an empty key.
class CrossSection final : public WaitingFrame {
 public:
  explicit CrossSection(const WaitingFrameSetup& setup)
      : owner_(setup.owner),
        context_(owner_.execution_context().context),
        frame_(setup.frame),
        index_(setup.index),
        rows_(setup.rows),
        totals_(setup.table, no_keys_, keyed_aggregation(frame_.aggregates, lower::Lifetime::Growing),
                context_),
        waiting_(*frame_.cross_section, context_, owner_.execution_context().scheduler, owner_.rank()) {
    for (const plan::Expr& key : frame_.keys) partition_keys_.push_back({rows_.column_of(key), {}});
    sort_keys_ = partition_keys_;
    for (std::size_t i = 0; i < frame_.orders.size(); ++i)
      sort_keys_.push_back({rows_.column_of(frame_.orders[i]), frame_.directions[i]});
    compile_kernels(owner_.execution_context().backend);
  }

  void emit_admission(PipelineBuilder& pipeline, lower::Expressions& values) override {
    const std::optional<std::size_t> key = frame_.cross_section->key;
    if (!key) return;
    lower::Emitter& code = pipeline.code();
    const ir::Int time = emit_deadline_key(code, values.value_of(frame_.keys[*key]));
    code.call_out<admit>(code.pointer(this), time, pipeline.flat_input());
    code.branch_if(code.load(code.fixed(&is_left_out_), ir::Width::U8), pipeline.skip());
  }

  void add(std::byte* row) override {
    const std::optional<std::size_t> key = frame_.cross_section->key;
    waiting_.add(key ? deadline_key(partition_keys_[*key].column.place, row) : kNoTime, row);
  }

  void on_timer(bool is_last_turn) override {
    const auto sorts_before = [&](const std::byte* a, const std::byte* b) {
      Budget::check();
      return compare_rows(sort_keys_, a, b) < 0;
    };
    for (std::vector<std::byte*> due; !(due = waiting_.take_due(is_last_turn)).empty();) {
      if (!std::ranges::is_sorted(due, sorts_before)) std::ranges::stable_sort(due, sorts_before);
      for (std::size_t first = 0, end = 0; first < due.size(); first = end) {
        end = end_of_ties(partition_keys_, due, first);
        settle_partition(std::span(due).subspan(first, end - first));
      }
    }
  }

  Nanos next_due() const override { return waiting_.next_due(); }

  void save(const StateWriter& state, const std::string& role) const override {
    waiting_.save(state, role + ":deadlines");
  }

  void restore(const StateReader& state, const std::string& role,
               const std::vector<std::byte*>& rows) override {
    waiting_.restore(state, role + ":deadlines");
    for (std::byte* const row : rows) add(row);
  }

 private:
  using Rows = std::span<std::byte* const>;

  static void admit(CrossSection* self, Nanos key, const std::byte* row) {
    self->is_left_out_ = self->waiting_.has_closed(key, self->owner_.is_late_row());
    if (self->is_left_out_) self->owner_.leave_out_of_bucket(key, row);
  }

  static std::size_t end_of_ties(const SortKeys& keys, Rows rows, std::size_t first) {
    std::size_t end = first + 1;
    while (end < rows.size() && compare_rows(keys, rows[first], rows[end]) == 0) ++end;
    return end;
  }

  // Both kernels take the state and a held row.
  void compile_kernels(ir::Backend& backend) {
    const ir::Address state{ir::Program::kFirst};
    const ir::Address row{ir::Program::kSecond};
    const lower::Aggregation& aggregation = totals_.aggregation();
    lower::Emitter adding;
    lower::Aggregation::Arguments arguments;
    for (const plan::Expr& value : aggregation.argument_values())
      arguments.push_back(rows_.emit_value(adding, row, value));
    aggregation.emit_add({adding, state, {}}, arguments);
    add_ = adding.finish(backend);

    lower::Emitter reading;
    lower::RowWriter results(reading, rows_.results(index_), row);
    results.write({Type::Long, reading.constant(0)});
    for (std::size_t i = 0; i < frame_.aggregates.size(); ++i)
      results.write(aggregation.emit_result({reading, state, {}}, i));
    read_ = reading.finish(backend);

    lower::KeyCodec keys(totals_.key_layout(), context_);
    const KeyWord* const key = keys.encode({});
    empty_key_.assign(key, key + totals_.key_layout().words());
  }

  /// The rows from `first` up to `end` in a sorted partition.
  struct Span {
    std::size_t first = 0;
    std::size_t end = 0;

    bool operator==(const Span&) const = default;
  };

  Span frame_of(std::size_t row, Span peers, std::size_t size) const {
    const auto preceding = static_cast<std::size_t>(frame_.preceding);
    const std::size_t first = frame_.extent == ast::Window::Extent::Rows ? row - std::min(row, preceding) : 0;
    switch (frame_.end) {
      case plan::Frame::End::CurrentRow: return {first, row + 1};
      case plan::Frame::End::BeforePeers: return {first, peers.first};
      case plan::Frame::End::LastPeer: return {first, peers.end};
      case plan::Frame::End::Following:
        return {first, std::min(size, row + 1 + static_cast<std::size_t>(frame_.following))};
      case plan::Frame::End::Partition: break;
    }
    return {first, size};
  }

  // A frame only grows while its start stays. One that slides is added up afresh for each row.
  void settle_partition(Rows rows) {
    KeyedState& states = totals_.states();
    std::byte* state = states.start(empty_key_.data());
    Span added;
    Span peers;
    const std::byte* row_with_results = nullptr;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Arena::Scope scratch(context_.arena);
      if (i == peers.end) peers = {i, end_of_ties(sort_keys_, rows, i)};
      const Span wanted = frame_of(i, peers, rows.size());
      if (wanted == added && row_with_results != nullptr) {
        rows_.copy_results(index_, row_with_results, rows[i]);
        rows_.settle(index_, rows[i]);
        continue;
      }
      if (wanted.first != added.first) {
        states.erase(state);
        state = states.start(empty_key_.data());
        added = {wanted.first, wanted.first};
      }
      for (; added.end < wanted.end; ++added.end) add_.run_on(context_, state, rows[added.end]);
      const lower::Status status = read_.run_on(context_, state, rows[i]);
      const bool has_failed = status != lower::Status::Done;
      if (has_failed) owner_.fail(read_.message_of(status), rows_.layout(), rows[i]);
      rows_.settle(index_, rows[i], has_failed ? HeldRows::Status::Failed : HeldRows::Status::Done);
      row_with_results = has_failed ? nullptr : rows[i];
    }
    states.erase(state);
  }

  Operator& owner_;
  KernelContext& context_;
  const plan::Frame& frame_;
  std::size_t index_;
  HeldRows& rows_;
  std::vector<plan::Expr> no_keys_;
  KeyedAggregates totals_;
  std::vector<KeyWord> empty_key_;
  Deadlines<std::byte*> waiting_;
  SortKeys partition_keys_;
  /// The partition's keys, and then those of ORDER BY.
  SortKeys sort_keys_;
  lower::Kernel add_;
  lower::Kernel read_;
  /// The result of `admit`.
  bool is_left_out_ = false;
};

}  // namespace

std::unique_ptr<WaitingFrame> make_cross_section(const WaitingFrameSetup& setup) {
  return std::make_unique<CrossSection>(setup);
}

}  // namespace weir
