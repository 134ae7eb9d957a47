#include "api/input_writer.hpp"

#include <algorithm>
#include <utility>

namespace weir::detail {
namespace {

/// The fast path, for a struct that has exactly the columns of a timed stream, in their order, and cannot
/// break a constraint. Where the input has one reader, that reader's fast path is compiled into the push; see
/// FusedInput.
class DirectInputWriter final : public InputWriter {
 public:
  DirectInputWriter(std::shared_ptr<ExecutorSession> session, const Executor::Port& port,
                    const StructShape& shape)
      : session_(std::move(session)),
        port_(port),
        time_(*port.time),
        fused_(session_->fused_input(port, {std::ranges::any_of(shape.members, &MemberInfo::is_optional),
                                            {shape.offsets.begin(), shape.offsets.end()}})) {}

  InputKernel kernel() const override {
    static_assert(lower::Status{InputKernel::kNotRun} == FusedInput::kNotRun &&
                  lower::Status{InputKernel::kHasOutput} == lower::Status::Done &&
                  lower::Status{InputKernel::kDropped} == lower::Status::Skipped);
    if (fused_ == nullptr) return {};
    return {fused_->code().entry, fused_->context(), fused_->code().self};
  }

 private:
  void take(const std::byte* row, std::int64_t status) override {
    if (status == InputKernel::kNotRun) return session_->push_at(time_.load<Nanos>(row), port_, row);
    session_->complete_row(*fused_, lower::Status{status}, row);
  }

  std::shared_ptr<ExecutorSession> session_;
  const Executor::Port& port_;
  Place time_;
  FusedInput* fused_;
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
  void take(const std::byte* row, std::int64_t /*status*/) override {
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
  if (shape != nullptr && port.time && !session->is_in_runtime() && !match.may_break_constraints &&
      shape->nested_columns.empty() &&
      std::ranges::equal(shape->members, port.layout.columns(), {}, &MemberInfo::name, &Column::name))
    return std::make_shared<DirectInputWriter>(std::move(session), port, *shape);
  return std::make_shared<StagingInputWriter>(std::move(session), port, match);
}

}  // namespace weir::detail
