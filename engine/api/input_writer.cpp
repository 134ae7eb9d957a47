#include "api/input_writer.hpp"

#include <algorithm>
#include <utility>

namespace weir::detail {
namespace {

/// The fast path, for a struct that has exactly the columns of a stream, in their order, and cannot
/// break a constraint. An InputPipeline reads it where it lies.
class DirectInputWriter final : public InputWriter {
 public:
  DirectInputWriter(std::shared_ptr<ExecutorSession> session, const Executor::Port& port,
                    const StructShape& shape)
      : session_(std::move(session)),
        port_(port),
        form_{.rows = shape.offsets.empty() ? InputPipeline::Form::Rows::Flat
                                            : InputPipeline::Form::Rows::Structs,
              .has_nulls = std::ranges::any_of(shape.members, &MemberInfo::is_optional),
              .offsets = {shape.offsets.begin(), shape.offsets.end()}},
        single_(session_->pipeline_for(port, form_)) {}

  const InputKernel* kernel() const override {
    static_assert(lower::Status{InputKernel::kNotRun} == InputPipeline::kNotRun &&
                  lower::Status{InputKernel::kDone} == lower::Status::Done);
    return single_ != nullptr ? &single_->entry() : nullptr;
  }

 private:
  bool finish(const void* value, std::int64_t status) override {
    if (status == InputKernel::kNotRun && session_->is_idle() && single_->refresh())
      status = single_->entry().run(value);
    if (status == InputKernel::kNotRun) return false;
    if (status != InputKernel::kDone) session_->finish_step(*single_, lower::Status{status});
    return true;
  }

  std::size_t take_plain(const void* values, std::size_t count, std::size_t size) override {
    if (single_ == nullptr || !session_->is_idle()) return 0;
    if (batch_ == nullptr) {
      form_.stride = size;
      batch_ = session_->pipeline_for(port_, form_);
    }
    const auto [rows, status] = batch_->run(values, count);
    if (status != lower::Status::Done && status != InputPipeline::kNotRun)
      session_->finish_step(*batch_, status);
    return rows;
  }

  void take(const std::byte* row) override { session_->push(port_, row, ConstraintCheck::Skip); }

  std::shared_ptr<ExecutorSession> session_;
  const Executor::Port& port_;
  InputPipeline::Form form_;
  InputPipeline* single_;
  InputPipeline* batch_ = nullptr;
};

/// The general path: each struct is written into a staging row of the stream. The columns that the struct
/// lacks are filled in only once.
class StagingInputWriter final : public InputWriter {
 public:
  StagingInputWriter(std::shared_ptr<ExecutorSession> session, const Executor::Port& port,
                     const StructMatch& match)
      : session_(std::move(session)),
        port_(port),
        rows_(2 * port.layout.size()),
        spare_(rows_.data() + port.layout.size()),
        constraint_check_(match.constraint_check()),
        lists_(match.lists) {
    row_ = rows_.data();
    for (std::byte* row : {row_, spare_}) match.write_blank_row(port.layout, row);
  }

 private:
  // While a row runs, a callback's push is written to a second buffer, `spare_`, from which the executor
  // session copies it.
  void take(const std::byte* row) override {
    if (lists_ && row != spare_) after_outer_row_ = lists_->rewind_point();
    const RowInUse in_use{*this, std::exchange(row_, spare_)};
    session_->push(port_, row, constraint_check_);
  }

  /// When a push ends, restores the writer's current row and frees the lists that were packed for the push.
  struct RowInUse {
    StagingInputWriter& writer;
    std::byte* row;
    ~RowInUse() {
      writer.row_ = row;
      if (writer.lists_)
        writer.lists_->rewind(row == writer.spare_ ? writer.after_outer_row_ : Arena::RewindPoint());
    }
  };

  std::shared_ptr<ExecutorSession> session_;
  const Executor::Port& port_;
  std::vector<std::byte> rows_;
  std::byte* spare_;
  ConstraintCheck constraint_check_;
  std::shared_ptr<Arena> lists_;
  Arena::RewindPoint after_outer_row_;
};

}  // namespace

std::shared_ptr<InputWriter> make_writer(std::shared_ptr<ExecutorSession> session, const MatchedInput& input,
                                         MatchTarget target) {
  const auto& [port, match] = input;
  const auto* shape = std::get_if<StructShape>(&target);
  if (shape != nullptr && !session->is_in_runtime() && !match.may_break_constraints &&
      shape->nested_columns.empty() &&
      std::ranges::equal(shape->members, port.layout.columns(), {}, &MemberInfo::name, &Column::name))
    return std::make_shared<DirectInputWriter>(std::move(session), port, *shape);
  return std::make_shared<StagingInputWriter>(std::move(session), port, match);
}

}  // namespace weir::detail
