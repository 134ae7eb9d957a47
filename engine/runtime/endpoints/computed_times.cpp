#include "runtime/endpoints/computed_times.hpp"

#include "runtime/channel/batch_state.hpp"
#include "runtime/endpoints/source_decorator.hpp"

namespace weir {
namespace {

class ComputedTimeSource final : public SourceDecorator {
 public:
  ComputedTimeSource(std::shared_ptr<Source> source, RowPreview preview)
      : SourceDecorator(std::move(source)), preview_(std::move(preview)) {}

  bool read(RowBatch& rows) override {
    bool has_more = true;
    try {
      has_more = inner().read(rows);
    } catch (...) {
      // The rows that a failing source has added still run.
      set_times(batch_of(rows));
      throw;
    }
    set_times(batch_of(rows));
    return has_more;
  }

 private:
  // The text formats and the sorter have set their rows' times already.
  void set_times(Batch& batch) {
    for (std::size_t i = 0; i < batch.entries().size(); ++i) {
      const InputRow& entry = batch.entries()[i];
      if (entry.time == kNoTime && !entry.is_control_message && entry.rejection == nullptr)
        batch.set_time(i, preview_.time_of(entry.row).value_or(kNoTime));
    }
  }

  RowPreview preview_;
};

}  // namespace

std::shared_ptr<Source> with_computed_times(std::shared_ptr<Source> source, RowPreview preview) {
  return std::make_shared<ComputedTimeSource>(std::move(source), std::move(preview));
}

}  // namespace weir
