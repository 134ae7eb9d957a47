#include "runtime/endpoints/max_ahead_source.hpp"

#include "runtime/endpoints/source_decorator.hpp"
#include "runtime/wall_clock.hpp"
#include "runtime/worker/live_clock.hpp"

namespace weir {
namespace {

class MaxAheadSource final : public SourceDecorator {
 public:
  MaxAheadSource(std::unique_ptr<Source> source, Nanos max_ahead)
      : SourceDecorator(std::move(source)), max_ahead_(max_ahead) {}

  bool read(Batch& batch) override {
    try {
      const bool has_more = inner().read(batch);
      reject_early_rows(batch);
      return has_more;
    } catch (...) {
      // The rows that a failing source has added still run.
      reject_early_rows(batch);
      throw;
    }
  }

 private:
  void reject_early_rows(Batch& batch) const {
    const Nanos latest_allowed = shifted(wall_time(), max_ahead_);
    for (std::size_t i = 0; i < batch.entries().size(); ++i) {
      if (const Nanos time = batch.entries()[i].time; time > latest_allowed)
        batch.reject(i, {RejectCode::Late, too_far_ahead(time, max_ahead_)});
    }
  }

  Nanos max_ahead_;
};

}  // namespace

std::unique_ptr<Source> with_max_ahead(std::unique_ptr<Source> source, Nanos max_ahead) {
  return std::make_unique<MaxAheadSource>(std::move(source), max_ahead);
}

}  // namespace weir
