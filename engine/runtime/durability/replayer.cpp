#include "runtime/durability/replayer.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "project/computed_input.hpp"
#include "project/state_migration.hpp"
#include "runtime/durability/run_event.hpp"

namespace weir {
namespace {

// Sets the streams' row counts from the marks, which have the numbers that readers were given. In a
// checkpoint that release 0.3.0 took at a deploy, the counts in the state may differ.
void number_streams(const Executor& executor, const journal::Marks& marks) {
  const std::vector<plan::Stream>& streams = executor.plan().streams;
  for (plan::StreamId id = 0; id < streams.size(); ++id)
    executor.graph().stream(id).restore_counts(journal::stream_rows_in(marks, streams[id].path));
}

class QuietDuringReplay final : public Log {
 public:
  QuietDuringReplay(std::shared_ptr<const journal::StoreLog> store_log, Log& log)
      : store_log_(std::move(store_log)), log_(log) {}
  void write(Level level, std::string_view message) override {
    if (!store_log_->next_recorded) log_.write(level, message);
  }

 private:
  std::shared_ptr<const journal::StoreLog> store_log_;
  Log& log_;
};

}  // namespace

std::shared_ptr<detail::ExecutorSession> new_logged_session(
    const CompiledProject& project, const std::shared_ptr<journal::StoreLog>& store_log, Log& log) {
  ExecutorOptions options = project.settings.executor;
  options.stores = journal::with_store_log(options.stores, store_log);
  return std::make_shared<detail::ExecutorSession>(project.plan, options,
                                                   std::make_unique<QuietDuringReplay>(store_log, log));
}

Replayer::Replayer(JournalHandle journal_handle, const journal::Checkpoint& start, Options options)
    : journal_handle_(std::move(journal_handle)),
      options_(std::move(options)),
      reader_(journal_handle_.folder, start.segment) {
  options_.store_log->next_recorded = [this](const std::string& table) { return store_event(table); };
  options_.store_log->is_same_code = !options_.replacement;
  if (!start.state.empty()) {
    project_ = compiled(start.marks.at(journal::kProjectMark).text);
    session_ = new_logged_session(project_, options_.store_log, journal_handle_.log);
    session_->restore(start.state);
    number_streams(session_->executor(), start.marks);
    if (!options_.replacement) options_.on_code(session_->executor());
  }
  if (options_.keeps_recorded_timing && session_) {
    replace_code(project_);
  } else if (options_.replacement && !options_.keeps_recorded_timing) {
    replace_code(*options_.replacement);
  }
}

CompiledProject Replayer::compiled(const std::string& code) const {
  if (options_.expected && options_.expected->code->encoded() == code) return *options_.expected;
  CompiledProject project = journal_handle_.compile(code);
  // The last input step may have exceeded max_partial_matches, and the user may have raised the limit to get
  // past it.
  std::size_t& limit = project.settings.executor.max_partial_matches;
  if (options_.expected) limit = std::max(limit, options_.expected->settings.executor.max_partial_matches);
  return project;
}

void Replayer::replace_code(const CompiledProject& recorded) {
  if (options_.keeps_recorded_timing)
    retimed_inputs_ = retimed_inputs(*recorded.plan, *options_.replacement->plan);
  CompiledProject next = project_.plan == options_.replacement->plan ? project_ : *options_.replacement;
  if (next.settings.executor.take_timing_of(recorded.settings.executor) || project_.plan != next.plan)
    switch_code(std::move(next), {.code = {}, .drops = {std::string(kDropAnything)}});
}

void Replayer::switch_code(CompiledProject project, const journal::DeployEvent& deploy) {
  std::shared_ptr<detail::ExecutorSession> next =
      new_logged_session(project, options_.store_log, journal_handle_.log);
  if (session_) {
    StateMigration migration(session_->executor(), next->executor(), deploy.drops,
                             project.code && project.code->is_of_release_0_3 ? plan::DiffRule::Release030
                                                                             : plan::DiffRule::Current);
    migration.add(deploy.state);
    next->run_input([&](Executor& executor) { executor.restore(migration.state()); });
  }
  options_.on_code(next->executor());
  for (auto& [number, entry] : sources_) entry.admission.reset();
  session_ = std::move(next);
  project_ = std::move(project);
}

bool Replayer::has_event() {
  while (events_.is_at_end()) {
    std::optional<journal::FrameReader::Frame> frame = position() < end_ ? reader_.next() : std::nullopt;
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
  if (options_.replacement) return std::nullopt;
  throw Error(
      fmt::format("the code of {} now writes to the table {} where it did not before; are its "
                  "plug-ins the same?",
                  journal_handle_.folder.path(), table));
}

std::size_t Replayer::step(std::size_t max_rows) {
  if (!options_.store_log->next_recorded || has_incomplete_input_) return 0;
  if (!next_of_store_ && !has_event()) return 0;
  std::size_t events = 1;
  while (frames_.size() > 1) frames_.pop_front();
  try {
    if (next_of_store_) {
      run(*std::exchange(next_of_store_, std::nullopt));
    } else {
      std::visit(
          [&]<class Event>(const Event& event) {
            if constexpr (std::is_same_v<Event, journal::RowEvent>) {
              events = run_rows(event, max_rows);
            } else {
              run(event);
            }
          },
          events_.next());
    }
  } catch (const journal::IncompleteInput&) {
    has_incomplete_input_ = true;
  } catch (const journal::CorruptFile&) {
    throw;
  } catch (const Error& error) {
    if (options_.store_log->writer == nullptr) throw;
    throw Error(fmt::format(
        "project '{}' cannot run its journal again: {}\n  hint: mend that. Or give up its inputs from "
        "there on: truncate -s {} {}",
        journal_handle_.project, error.what(), frames_.front().offset,
        journal_handle_.folder.segment_path(frames_.front().segment)));
  }
  return has_incomplete_input_ ? 0 : events;
}

void Replayer::end(bool is_end_of_input) {
  if (has_incomplete_input_)
    return journal_handle_.log.warning(fmt::format(
        "{} ends in the middle of an input, so its tables are left out", journal_handle_.folder.path()));
  if (session_) is_end_of_input ? session_->finish() : session_->suspend();
}

std::size_t Replayer::run_rows(const journal::RowEvent& event, std::size_t max_rows) {
  Entry& entry = sources_.at(event.source_number);
  if (retimed_inputs_.contains(entry.source.input)) {
    inputs_left_out_.insert(entry.source.input);
    return 1;
  }
  if (!entry.admission) {
    // The input can be missing only if replacement code is running.
    const std::optional<plan::InputId> input = find_input(*project_.plan, entry.source.input);
    if (!input && missing_inputs_.insert(entry.source.input).second)
      journal_handle_.log.warning(
          fmt::format("the code has no input {}, so its recorded rows are left out", entry.source.input));
    if (!input) return 1;
    for (const Field& field : project_.plan->stored_schema_of(project_.plan->inputs[*input].stream)) {
      if (!find_field(entry.source.layout.schema(), field.name))
        lacking_columns_[entry.source.input].insert(field.name);
    }
    entry.admission.emplace(session_->executor(), *input, entry.source, Admission::Options{});
  }
  is_live_ = event.delivery.is_live;
  rows_.assign(1, event.row);
  // A row that writes to a shared table takes its reply from the events that follow it.
  if (!session_->executor().has_store_links()) events_.read_more_rows(rows_, max_rows);
  session_->admit(*entry.admission, rows_, event.delivery, ack_);
  return rows_.size();
}

void Replayer::run(const journal::SourceEvent& event) {
  Entry& entry = sources_[event.number];
  entry.source = event.source;
  entry.admission.reset();
}

void Replayer::run(const journal::ClockEvent& event) {
  is_live_ = is_live_ || event.kind == journal::ClockEvent::Kind::Advance;
  session_->run_input([&](Executor& executor) { run_event(executor, event); });
}

void Replayer::run(const journal::SinkErrorEvent& event) {
  session_->run_input([&](Executor& executor) { run_event(executor, event); });
}

void Replayer::run(const journal::StoreEvent& event) {
  const std::vector<plan::Table>& tables = project_.plan->tables;
  const plan::TableId id = std::ranges::find(tables, event.table, &plan::Table::name) - tables.begin();
  if (id == tables.size() || session_->executor().table(id).link() == nullptr) return;
  next_of_store_ = event;
  session_->run_input(
      [id](Executor& executor) { executor.change_table(id, [](StoredTable& table) { table.poll(); }); });
}

void Replayer::run(const journal::DeployEvent& event) {
  if (!options_.replacement) switch_code(compiled(event.code), event);
  if (options_.keeps_recorded_timing) replace_code(compiled(event.code));
}

}  // namespace weir
