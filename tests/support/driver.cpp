#include "support/driver.hpp"

#include <utility>

#include "operators/core/state_format.hpp"
#include "project/admission.hpp"
#include "project/compile.hpp"
#include "support/memory_file_system.hpp"
#include "support/row_text.hpp"

namespace weir::testing {

std::shared_ptr<const plan::Plan> compile(const Sources& sources, Log* log) {
  plan::PlanRequest request{"main",
                            std::make_shared<const SourceFile>("main.sql", sources.files.at("main.sql"))};
  for (const auto& [name, value] : sources.parameters) request.parameters.push_back({{name, {}}, value});
  request.module_path = {"library"};
  request.is_of_release_0_3 = sources.is_of_release_0_3;
  MemoryFileSystem files(sources.files);
  MemoryLog unread;
  return compile_standalone(request, files, log != nullptr ? *log : unread);
}

std::shared_ptr<const plan::Plan> compile(const std::string& sql) {
  return compile(Sources{{{"main.sql", sql}}});
}

class Driver::Collector final : public RowReceiver {
 public:
  Collector(std::string stream, const RowLayout& layout, Outputs& outputs)
      : stream_(std::move(stream)), layout_(layout), outputs_(outputs) {}

  void receive(const std::byte* row) override {
    outputs_.push_back({stream_, layout_.schema(), layout_.read(row)});
  }

 private:
  std::string stream_;
  const RowLayout& layout_;
  Outputs& outputs_;
};

Driver::Driver(std::shared_ptr<const plan::Plan> plan, Mode mode, ExecutorOptions options)
    : plan_(std::move(plan)), mode_(mode), options_(std::move(options)) {
  options_.kernels = mode == Mode::Native || mode == Mode::CompactedAfterEachInput ? ir::BackendKind::Native
                     : mode == Mode::Plain                                         ? ir::BackendKind::Plain
                                           : ir::BackendKind::Interpreted;
  start();
}

void Driver::start() {
  executor_ = std::make_unique<Executor>(plan_, options_, log_);
  collectors_.clear();
  for (plan::StreamId id = 0; id < plan_->streams.size(); ++id) {
    const plan::Stream& stream = plan_->streams[id];
    const bool is_output = stream.role == plan::Stream::Role::Output && stream.is_top_level;
    if (!is_output && stream.role != plan::Stream::Role::Faults) continue;
    StreamOperator& stream_operator = executor_->graph().stream(id);
    stream_operator.subscribe(*collectors_.emplace_back(
        std::make_unique<Collector>(stream.path, stream_operator.layout(), outputs_)));
  }
}

// In Mode::RestoredAfterEachInput, this also moves the saved state into a new executor.
Outputs Driver::finish_input() {
  if (mode_ == Mode::RestoredAfterEachInput) {
    const std::string saved = executor_->save();
    start();
    executor_->restore(executor_->restorable(decode_state(saved)));
  }
  if (mode_ == Mode::CompactedAfterEachInput) executor_->compact();
  return std::exchange(outputs_, {});
}

Schema Driver::schema_of(const std::string& stream) const {
  return plan_->stored_schema_of(plan_->stream_at(stream, {}));
}

Outputs Driver::push(const std::string& stream, const std::vector<Value>& values, bool is_live) {
  const Executor::Port& port = executor_->port(plan_->input_of(plan_->stream_at(stream, {}), {}));
  const std::vector<std::byte> row = row_of(port.layout, values);
  const InputRow input{row.data()};
  PublishAck ack;
  Admission(*executor_, port.id, {.name = "test", .layout = port.layout}, {})
      .run(*executor_, {&input, 1}, {.is_live = is_live}, ack);
  return finish_input();
}

Outputs Driver::advance_to(Nanos time) {
  executor_->advance_to(time);
  return finish_input();
}

Outputs Driver::finish() {
  executor_->finish();
  return finish_input();
}

}  // namespace weir::testing
