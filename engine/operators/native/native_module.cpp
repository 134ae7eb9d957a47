#include "operators/native/native_module.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/exceptions.hpp"
#include "base/text.hpp"
#include "operators/core/faults.hpp"
#include "operators/native/struct_writer.hpp"
#include "weir/detail/extensions.hpp"

namespace weir {
namespace {

using detail::StructUse;

constexpr std::int64_t kMaxTimerRounds = 1000;

Schema parameter_schema(const plan::NativeInstance& instance) {
  Schema schema;
  for (const auto& [name, value] : instance.parameters)
    schema.push_back({.name = name, .type = value->type, .default_value = value->value});
  return schema;
}

template <class Item>
std::size_t position_of(std::string_view name, const std::vector<Item>& items, std::string_view kind) {
  std::vector<std::string> names;
  for (const Item& item : items) {
    if (item.name == name) return names.size();
    names.push_back(item.name);
  }
  const std::string hint = suggestion(name, names);
  throw Error(fmt::format("it declares no {} '{}'{}{}", kind, excerpt(name), hint.empty() ? "" : "; ", hint));
}

}  // namespace

/// Writes one of the module's streams.
///
/// Readers may not run inside a handler, so rows are usually queued. But if a handler emits one row, and only
/// one operator reads the module, the row is held here and goes straight to that reader when the handler
/// returns.
class NativeModule::StreamWriter final : public StructWriter {
 public:
  StreamWriter(NativeModule& module, std::size_t index, detail::StructShape shape)
      : StructWriter(module.instance_.outputs[index].schema, shape,
                     fmt::format("the stream {}", module.instance_.outputs[index].name)),
        module_(module),
        index_(index),
        held_(layout().size()) {}

  void follow_wiring(bool is_only_output_read) {
    output_ = module_.outputs_[index_];
    is_read_ = output_->is_read();
    may_hold_ = is_only_output_read && output_->outlet().has_direct_reader() &&
                module_.outlet().may_call(output_->inlet(0));
  }

  void publish_held() {
    module_.holder_ = nullptr;
    output_->outlet().publish(held_.data());
    arena().reset();
  }

 private:
  void take(const std::byte* row) override {
    if (module_.activity_ != Activity::Handling) [[unlikely]]
      refuse();
    if (!is_read_) {
      output_->count_unread_row();
    } else if (may_hold_ && module_.holder_ == nullptr && !module_.firing_ && module_.scheduler_.is_idle()) {
      return hold(row);
    } else {
      queue(row);
    }
    arena().reset();
  }

  [[noreturn]] static void refuse() { throw Error("rows can be emitted only by on_row and on_timer"); }

  void hold(const std::byte* row) {
    std::byte* const held = held_.data();
    copy_words(held, row, held_.size());
    const bool has_lists = arena().used() != 0;
    for (const Place& place : layout().strings()) {
      if (place.is_null(held)) continue;
      const auto text = place.load<Text>(held);
      if (!has_lists || !arena().contains(text.data)) place.store(held, kept_text(text, arena()));
    }
    module_.holder_ = this;
  }

  void queue(const std::byte* row) {
    StreamWriter* const holder = std::exchange(module_.holder_, nullptr);
    if (holder != nullptr) output_->outlet().publish_later(holder->held_.data());
    output_->outlet().publish_later(row);
    if (holder != nullptr) holder->arena().reset();
  }

  NativeModule& module_;
  std::size_t index_;
  NativeOutput* output_ = nullptr;
  bool may_hold_ = false;
  std::vector<std::byte> held_;
};

class NativeModule::Port final : public RowReceiver {
 public:
  Port(NativeModule& module, const RowLayout& layout) : module_(module), layout_(layout) {}

  void receive(const std::byte* row) override {
    if (!handler) return;
    const auto failure = module_.handle([&] {
      if (const Place* null = handler->handle(row)) throw Error(null_member_message(handler->shape(), *null));
    });
    if (failure) module_.fail(*failure, layout_, row);
    if (module_.holder_ != nullptr) module_.holder_->publish_held();
  }

  std::unique_ptr<detail::RowHandler> handler;

 private:
  NativeModule& module_;
  const RowLayout& layout_;
};

class NativeModule::StatePart final : public StructWriter {
 public:
  StatePart(std::string_view name, detail::StructShape shape, std::function<void()> emit_rows,
            std::unique_ptr<detail::RowHandler> restore_row)
      : StructWriter(schema_of(shape.members), shape, "its state"),
        name_(name),
        emit_rows_(std::move(emit_rows)),
        restore_row_(std::move(restore_row)) {
    match_struct(restore_row_->shape(), layout(), "its state", StructUse::Subscribe);
  }

  const std::string& name() const { return name_; }

  void save(const StateWriter& state) {
    saved_ = state.add(role(), layout().schema());
    emit_rows_();
    saved_.reset();
  }

  void restore(const StateReader& state) const {
    std::vector<std::byte> bytes(layout().size());
    for (const StateRow& saved : state.rows(role())) {
      layout().write(bytes.data(), saved);
      if (const Place* null = restore_row_->handle(bytes.data()))
        throw Error(null_member_message(restore_row_->shape(), *null));
    }
  }

 private:
  void take(const std::byte* row) override {
    if (saved_) saved_->add(RowPart(layout(), row));
    arena().reset();
  }

  /// The role includes the members' names, so that two members of one type cannot swap places unnoticed.
  std::string role() const { return fmt::format("{} {}", name_, Type::tuple(layout().schema()).name()); }

  std::string name_;
  std::function<void()> emit_rows_;
  std::unique_ptr<detail::RowHandler> restore_row_;
  /// Set only while this part is being saved.
  std::optional<StateRows> saved_;
};

NativeModule::NativeModule(const OperatorSetup& setup)
    : Operator(setup),
      instance_(*setup.node.as<plan::NativeInstance>()),
      faults_(setup.execution_context.faults),
      parameter_layout_(parameter_schema(instance_)),
      parameters_(parameter_layout_.size()),
      outputs_(instance_.outputs.size()),
      scheduler_(setup.execution_context.scheduler) {
  parameter_layout_.write_defaults(parameters_.data());
  for (std::size_t i = 0; i < instance_.inputs.size(); ++i) {
    ports_.push_back(std::make_unique<Port>(*this, input(i)));
    if (i > 0) add_inlet(*ports_.back());
  }
  try {
    object_ = instance_.module->make(*this);
    check_complete();
  } catch (...) {
    fail_at(node().statement, fmt::format("the module '{}' cannot start: {}", instance_.module->name,
                                          message_of(std::current_exception())));
  }
  activity_ = Activity::Idle;
  arm();
}

NativeModule::~NativeModule() = default;

void NativeModule::check_complete() const {
  for (std::size_t i = 0; i < ports_.size(); ++i) {
    if (!ports_[i]->handler && !instance_.inputs[i].is_read_by_sql)
      throw Error(fmt::format("nothing reads its input {}, which needs on_row", instance_.inputs[i].name));
  }
}

void NativeModule::check_constructing(std::string_view call) const {
  if (activity_ != Activity::Constructing) throw Error(fmt::format("{} is only for the constructor", call));
}

const std::byte* NativeModule::match_parameter(std::string_view name, detail::StructShape shape) {
  match_value(shape, parameter_layout_[position_of(name, parameter_layout_.columns(), "parameter")],
              "parameter");
  return parameters_.data();
}

void NativeModule::refuse_null_parameter(std::string_view name) const {
  throw Error(fmt::format("parameter '{}' cannot be NULL", name));
}

void NativeModule::add_input(std::string_view name, std::unique_ptr<detail::RowHandler> handler) {
  check_constructing("on_row");
  const std::size_t port = position_of(name, instance_.inputs, "input");
  if (ports_[port]->handler) throw Error(fmt::format("its input {} has a handler already", name));
  match_struct(handler->shape(), input(port), fmt::format("the input {}", name), StructUse::Subscribe);
  ports_[port]->handler = std::move(handler);
}

detail::OutputWriter& NativeModule::add_output(std::string_view name, detail::StructShape shape) {
  check_constructing("output");
  const std::size_t index = position_of(name, instance_.outputs, "stream with no query called");
  return *writers_.emplace_back(std::make_unique<StreamWriter>(*this, index, shape));
}

detail::OutputWriter& NativeModule::add_state(std::string_view name, detail::StructShape shape,
                                              std::function<void()> save,
                                              std::unique_ptr<detail::RowHandler> restore) {
  check_constructing("state");
  if (std::ranges::any_of(state_, [&](const auto& part) { return part->name() == name; }))
    throw Error(fmt::format("its state has a part called '{}' already", name));
  return *state_.emplace_back(std::make_unique<StatePart>(name, shape, std::move(save), std::move(restore)));
}

void NativeModule::follow_wiring() {
  for (NativeOutput* output : outputs_) output->find_readers();
  const bool is_one_read = std::ranges::count_if(outputs_, &NativeOutput::is_read) == 1;
  for (const auto& writer : writers_) writer->follow_wiring(is_one_read);
  wiring_version_ = scheduler_.wiring_version();
}

template <class Handler>
std::optional<std::string> NativeModule::handle(const Handler& handler) {
  if (wiring_version_ != scheduler_.wiring_version()) [[unlikely]]
    follow_wiring();
  std::optional<std::string> failure;
  activity_ = Activity::Handling;
  try {
    handler();
  } catch (const std::bad_alloc&) {
    throw;
  } catch (...) {
    failure = message_of(std::current_exception());
  }
  activity_ = Activity::Idle;
  if (!firing_ && !timers_.in_order().empty()) arm();
  return failure;
}

void NativeModule::receive(const std::byte* row) { ports_.front()->receive(row); }

void NativeModule::take_waiting_rows() {
  for (std::size_t port = 0; port < ports_.size(); ++port) inlet(port).deliver(context().arena);
}

Timestamp NativeModule::now() const {
  if (context().now == kNoTime) throw Error("the project has no time yet, as no row has brought one");
  return Timestamp(Interval(context().now));
}

void NativeModule::on_timer(std::function<void(std::int64_t)> handler) {
  check_constructing("on_timer");
  if (timer_handler_) throw Error("its timers have a handler already");
  timer_handler_ = std::move(handler);
}

void NativeModule::add_timer(std::int64_t id, Timestamp due, AtEnd at_end) {
  if (activity_ == Activity::Idle) throw Error("timers can be set only while Weir is calling the module");
  if (!timer_handler_) throw Error("a timer needs on_timer first");
  const Nanos time = std::max({due.time_since_epoch().count(), context().now, kNoTime + 1});
  const std::int64_t round = firing_ && time == context().now ? firing_->round + 1 : 0;
  if (round > kMaxTimerRounds)
    throw Error(
        fmt::format("timers of one time have set each other {} times", with_thousands(kMaxTimerRounds)));
  // A timer set by another after the end of input cannot outlast it, or one that sets itself again would run
  // forever.
  const bool outlasts_input = at_end == AtEnd::Fire && !(end_of_input_ && firing_);
  if (end_of_input_ && time > *end_of_input_ && !outlasts_input) {
    timers_.cancel(id);
    return faults_.count_unrun_timer();
  }
  timers_.set({time, id, outlasts_input, round});
}

void NativeModule::cancel_timer(std::int64_t id) { timers_.cancel(id); }

void NativeModule::arm() {
  const auto first = timers_.first();
  if (!first || (!armed_.empty() && *armed_.begin() <= first->due)) return;
  armed_.insert(first->due);
  Operator::set_timer(first->due);
}

void NativeModule::rearm() {
  cancel_timers();
  armed_.clear();
  arm();
}

void NativeModule::on_timer() {
  armed_.erase(armed_.begin(), armed_.upper_bound(context().now));
  while ((firing_ = timers_.first()) && firing_->due <= context().now) fire(*firing_);
  firing_.reset();
  arm();
}

void NativeModule::fire(const ModuleTimers::Timer& timer) {
  timers_.cancel(timer.id);
  const auto failure = handle([&] { timer_handler_(timer.id); });
  if (!failure) return;
  const RowLayout layout({{.name = "timer", .type = Type::Long, .default_value = timer.id}});
  std::vector<std::byte> row(layout.size());
  layout.write_defaults(row.data());
  fail(*failure, layout, row.data(), Dropped::Nothing);
}

void NativeModule::on_end_of_input() {
  end_of_input_ = context().now;
  for (const ModuleTimers::Timer& timer : std::set(timers_.in_order())) {
    if (timer.due <= context().now || timer.outlasts_input) continue;
    timers_.cancel(timer.id);
    faults_.count_unrun_timer();
  }
  rearm();
}

void NativeModule::save(const StateWriter& state) const {
  StateRows timers =
      state.add("timers", {{"due", Type::Timestamp}, {"id", Type::Long}, {"fires_at_end", Type::Bool}});
  for (const ModuleTimers::Timer& timer : timers_.in_order())
    timers.add(timer.due, timer.id, std::int64_t{timer.outlasts_input ? 1 : 0});
  for (const auto& part : state_) part->save(state);
}

void NativeModule::restore(const StateReader& state) {
  activity_ = Activity::Restoring;
  for (const auto& part : state_) part->restore(state);
  timers_.clear();
  for (const StateRow& row : state.rows("timers"))
    timers_.set({integer_at(row, 0), integer_at(row, 1), integer_at(row, 2) != 0});
  activity_ = Activity::Idle;
  rearm();
}

}  // namespace weir
