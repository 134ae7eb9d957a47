#include "operators/native/native_module.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/diagnostics.hpp"
#include "base/exceptions.hpp"
#include "base/text.hpp"
#include "operators/core/faults.hpp"
#include "schema/row_copy.hpp"
#include "schema/struct_match.hpp"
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

class NativeModule::Port final : public RowReceiver {
 public:
  Port(NativeModule& module, const RowLayout& layout) : module_(module), layout_(layout) {}

  void receive(const std::byte* row) override {
    if (!handler) return;
    const auto failure = module_.handle([&] {
      if (const Place* null = handler->handle(row)) throw Error(null_member_message(handler->shape(), *null));
    });
    if (failure) module_.fail(*failure, layout_, row);
  }

  std::unique_ptr<detail::RowHandler> handler;

 private:
  NativeModule& module_;
  const RowLayout& layout_;
};

/// Turns the structs that the module emits or saves into rows, and passes each row to a callback.
class NativeModule::StructWriter final : public detail::InputWriter {
 public:
  using Use = std::function<void(const RowLayout&, const std::byte*)>;

  StructWriter(const Schema& schema, detail::StructShape shape, std::string_view owner, Use use)
      : layout_(schema), bytes_(layout_.size()), use_(std::move(use)) {
    const detail::StructMatch match = match_struct(shape, layout_, owner, StructUse::Push);
    row_ = bytes_.data();
    match.write_blank_row(layout_, row_);
    lists_ = match.lists;
  }

  const RowLayout& layout() const { return layout_; }

 private:
  void take(const std::byte* row, std::int64_t /*status*/) override {
    use_(layout_, row);
    if (lists_) lists_->reset();
  }

  RowLayout layout_;
  std::vector<std::byte> bytes_;
  Use use_;
  std::shared_ptr<Arena> lists_;
};

struct NativeModule::StatePart {
  std::string name;
  std::function<void()> save;
  std::unique_ptr<detail::RowHandler> restore;
  std::unique_ptr<StructWriter> writer = {};
  /// Set only while this part is being saved.
  std::optional<StateRows> saved = {};

  /// The role includes the members' names, so that two members of one type cannot swap places unnoticed.
  std::string role() const {
    return fmt::format("{} {}", name, Type::tuple(writer->layout().schema()).name());
  }
};

NativeModule::NativeModule(const OperatorSetup& setup)
    : Operator(setup),
      instance_(*setup.node.as<plan::NativeInstance>()),
      faults_(setup.execution_context.faults),
      parameter_layout_(parameter_schema(instance_)),
      parameters_(parameter_layout_.size()),
      outlets_(instance_.outputs.size()) {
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

detail::InputWriter& NativeModule::add_output(std::string_view name, detail::StructShape shape) {
  check_constructing("output");
  const std::size_t index = position_of(name, instance_.outputs, "stream with no query called");
  const auto publish = [this, index](const RowLayout& layout, const std::byte* row) {
    if (activity_ != Activity::Handling) throw Error("rows can be emitted only by on_row and on_timer");
    outlets_[index]->publish_later(queued().keep(layout, row));
  };
  return *output_writers_.emplace_back(std::make_unique<StructWriter>(
      instance_.outputs[index].schema, shape, fmt::format("the stream {}", name), publish));
}

detail::InputWriter& NativeModule::add_state(std::string_view name, detail::StructShape shape,
                                             std::function<void()> save,
                                             std::unique_ptr<detail::RowHandler> restore) {
  check_constructing("state");
  if (std::ranges::any_of(state_, [&](const auto& part) { return part->name == name; }))
    throw Error(fmt::format("its state has a part called '{}' already", name));
  StatePart& part = *state_.emplace_back(
      std::make_unique<StatePart>(StatePart{std::string(name), std::move(save), std::move(restore)}));
  part.writer = std::make_unique<StructWriter>(schema_of(shape.members), shape, "its state",
                                               [&part](const RowLayout& layout, const std::byte* row) {
                                                 if (part.saved) part.saved->add(RowPart(layout, row));
                                               });
  match_struct(part.restore->shape(), part.writer->layout(), "its state", StructUse::Subscribe);
  return *part.writer;
}

template <class Handler>
std::optional<std::string> NativeModule::handle(const Handler& handler) {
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
  if (!firing_) arm();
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
  fail(*failure, layout, row.data());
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
  for (const auto& part : state_) {
    part->saved = state.add(part->role(), part->writer->layout().schema());
    part->save();
    part->saved.reset();
  }
}

void NativeModule::restore(const StateReader& state) {
  activity_ = Activity::Restoring;
  for (const auto& part : state_) {
    const RowLayout& layout = part->writer->layout();
    std::vector<std::byte> bytes(layout.size());
    for (const StateRow& row : state.rows(part->role())) {
      layout.write(bytes.data(), row);
      if (const Place* null = part->restore->handle(bytes.data()))
        throw Error(null_member_message(part->restore->shape(), *null));
    }
  }
  timers_.clear();
  for (const StateRow& row : state.rows("timers"))
    timers_.set({integer_at(row, 0), integer_at(row, 1), integer_at(row, 2) != 0});
  activity_ = Activity::Idle;
  rearm();
}

}  // namespace weir
