#include "runtime/endpoints/time_checks.hpp"

#include "runtime/admission/max_ahead.hpp"
#include "runtime/channel/batch_state.hpp"
#include "runtime/endpoints/reverse_order_check.hpp"
#include "runtime/endpoints/source_decorator.hpp"

namespace weir {

namespace {

class TimeCheckedSource final : public SourceDecorator {
 public:
  TimeCheckedSource(std::shared_ptr<Source> source, const ProjectSettings& project, bool checks_max_ahead,
                    Log& log)
      : SourceDecorator(std::move(source)) {
    if (checks_max_ahead && project.executor.clock == ClockKind::Event) max_ahead_.emplace(project.max_ahead);
    if (path()) order_.emplace(name(), project.executor, InputMode::Recorded, log);
  }

  bool read(RowBatch& rows) override {
    bool has_more = true;
    try {
      has_more = inner().read(rows);
    } catch (...) {
      // The rows that a failing source has added still run.
      reject_early_rows(batch_of(rows));
      throw;
    }
    reject_early_rows(batch_of(rows));
    if (order_) order_->check(batch_of(rows));
    return has_more;
  }

 private:
  void reject_early_rows(Batch& batch) {
    for (std::size_t i = 0; max_ahead_ && i < batch.entries().size(); ++i) {
      if (const Rejection* why = (*max_ahead_)(batch.entries()[i].time)) batch.reject(i, *why);
    }
  }

  std::optional<MaxAheadCheck> max_ahead_;
  std::optional<ReverseOrderCheck> order_;
};

}  // namespace

std::shared_ptr<Source> with_time_checks(std::shared_ptr<Source> source, const ProjectSettings& project,
                                         bool checks_max_ahead, Log& log) {
  return std::make_shared<TimeCheckedSource>(std::move(source), project, checks_max_ahead, log);
}

}  // namespace weir
