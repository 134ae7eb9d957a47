#include "runtime/durability/replayer.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "project/state_migration.hpp"

namespace weir {
namespace {

// In a checkpoint that release 0.3.0 took at a deploy, the state may have other counts than the marks.
// Readers were given the numbers in the marks.
void number_streams(const Machine& machine, const journal::Marks& marks) {
  const std::vector<plan::Stream>& streams = machine.plan().streams;
  for (plan::StreamId id = 0; id < streams.size(); ++id)
    machine.graph().stream(id).restore_rows(journal::stream_rows_in(marks, streams[id].path));
}

class QuietWhilePlaying final : public Log {
 public:
  QuietWhilePlaying(std::shared_ptr<const journal::StoreTape> tape, Log& log)
      : tape_(std::move(tape)), log_(log) {}
  void write(Level level, std::string_view message) override {
    if (!tape_->play) log_.write(level, message);
  }

 private:
  std::shared_ptr<const journal::StoreTape> tape_;
  Log& log_;
};

}  // namespace

std::shared_ptr<detail::Host> taped_host(const CompiledProject& project,
                                         const std::shared_ptr<journal::StoreTape>& tape, Log& log) {
  MachineOptions options = project.settings.machine;
  options.stores = journal::taped(options.stores, tape);
  return std::make_shared<detail::Host>(project.plan, options,
                                        std::make_unique<QuietWhilePlaying>(tape, log));
}

Replayer::Replayer(Archive archive, const journal::Checkpoint& start, Options options)
    : archive_(std::move(archive)), options_(std::move(options)), reader_(archive_.folder, start.segment) {
  options_.tape->play = [this](const std::string& table) { return store_event(table); };
  options_.tape->is_same_code = !options_.instead;
  if (!start.state.empty()) {
    project_ = compiled(start.marks.at(journal::kProjectMark).text);
    host_ = taped_host(project_, options_.tape, archive_.log);
    host_->restore(start.state);
    number_streams(host_->machine(), start.marks);
    if (!options_.instead) options_.on_code(host_->machine());
  }
  if (options_.instead) take_over(*options_.instead, {std::string(kDropAnything)});
}

CompiledProject Replayer::compiled(const std::string& code) const {
  if (options_.expected && options_.expected->code->encoded() == code) return *options_.expected;
  CompiledProject project = archive_.compile(code);
  // The last input may be the one that passed it, and that it has been raised for.
  std::size_t& limit = project.settings.machine.max_partial_matches;
  if (options_.expected) limit = std::max(limit, options_.expected->settings.machine.max_partial_matches);
  return project;
}

void Replayer::take_over(CompiledProject project, const std::vector<std::string>& drops) {
  std::shared_ptr<detail::Host> next = taped_host(project, options_.tape, archive_.log);
  if (host_) {
    next->run_input(
        [&](Machine& machine) { machine.restore(CarryOver(host_->machine(), machine, drops).state); });
  }
  options_.on_code(next->machine());
  for (auto& [number, entry] : ways_) entry.gateway.reset();
  host_ = std::move(next);
  project_ = std::move(project);
}

bool Replayer::has_event() {
  while (events_.is_at_end()) {
    std::optional<journal::FrameReader::Frame> frame = reader_.next();
    if (!frame) return false;
    events_.start_frame(frames_.emplace_back(std::move(*frame)).events());
  }
  return true;
}

std::optional<journal::StoreEvent> Replayer::store_event(const std::string& table) {
  if (!next_of_store_ && !has_event()) return std::nullopt;
  if (!next_of_store_ && events_.is_before_store_event())
    next_of_store_ = std::get<journal::StoreEvent>(events_.next());
  if (next_of_store_ && next_of_store_->table == table) return std::exchange(next_of_store_, std::nullopt);
  if (options_.instead) return std::nullopt;
  throw Error(
      fmt::format("the code of {} now writes to the table {} where it did not before; are its "
                  "plug-ins the same?",
                  archive_.folder.path(), table));
}

bool Replayer::step() {
  if (!options_.tape->play || is_unfinished_) return false;
  if (!next_of_store_ && !has_event()) return false;
  while (frames_.size() > 1) frames_.pop_front();
  try {
    if (next_of_store_) {
      run(*std::exchange(next_of_store_, std::nullopt));
    } else {
      std::visit([this](const auto& event) { run(event); }, events_.next());
    }
  } catch (const journal::Unfinished&) {
    is_unfinished_ = true;
  } catch (const journal::Damage&) {
    throw;
  } catch (const Error& error) {
    if (options_.tape->writer == nullptr) throw;
    throw Error(fmt::format(
        "project '{}' cannot run its journal again: {}\n  hint: mend that. Or give up its inputs from "
        "there on: truncate -s {} {}",
        archive_.project, error.what(), frames_.front().offset,
        archive_.folder.segment_path(frames_.front().segment)));
  }
  return !is_unfinished_;
}

void Replayer::end(bool is_end_of_input) {
  if (is_unfinished_)
    return archive_.log.warning(
        fmt::format("{} ends in the middle of an input, so its tables are left out", archive_.folder.path()));
  if (host_) is_end_of_input ? host_->finish() : host_->suspend();
}

void Replayer::run(const journal::RowEvent& event) {
  Entry& entry = ways_.at(event.way);
  if (!entry.gateway) {
    // Only other code than the recorded can lack it.
    const std::optional<plan::InputId> input = find_input(*project_.plan, entry.way.input);
    if (!input && missing_inputs_.insert(entry.way.input).second)
      archive_.log.warning(
          fmt::format("the code has no input {}, so its recorded rows are left out", entry.way.input));
    if (!input) return;
    entry.gateway.emplace(host_->machine(), *input, entry.way);
  }
  is_live_ = event.is_live;
  host_->run_input([&](Machine& machine) { entry.gateway->run(machine, event, receipt_); });
}

void Replayer::run(const journal::WayEvent& event) {
  Entry& entry = ways_[event.number];
  entry.way = event.way;
  entry.gateway.reset();
}

void Replayer::run(const journal::ClockEvent& event) {
  is_live_ = is_live_ || event.kind == journal::ClockEvent::Kind::Advance;
  host_->run_input([&](Machine& machine) { move_clock(machine, event); });
}

void Replayer::run(const journal::StoreEvent& event) {
  const std::vector<plan::Table>& tables = project_.plan->tables;
  const plan::TableId id = std::ranges::find(tables, event.table, &plan::Table::name) - tables.begin();
  if (id == tables.size() || host_->machine().table(id).link() == nullptr) return;
  next_of_store_ = event;
  host_->run_input(
      [id](Machine& machine) { machine.change_table(id, [](StoredTable& table) { table.poll(); }); });
}

void Replayer::run(const journal::DeployEvent& event) {
  if (!options_.instead) take_over(compiled(event.code), event.drops);
}

}  // namespace weir
