#include "runtime/durability/input_journal.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/random_id.hpp"
#include "base/text.hpp"
#include "operators/core/state_format.hpp"
#include "runtime/wall_clock.hpp"

namespace weir {
namespace {

constexpr std::size_t kMaxUncommittedBytes = std::size_t{8} << 20U;
// Set in every run id, as 0 means that there is none.
constexpr std::uint64_t kTopBit = std::uint64_t{1} << 63U;
constexpr Nanos kMinCommitInterval = kMillisecond;
constexpr Nanos kMaxCommitInterval = 100 * kMillisecond;

std::uint64_t count_by_replay(const JournalHandle& journal, const std::string& stream) {
  Replayer replayer(journal, journal.folder.oldest_checkpoint(journal.log), {});
  while (replayer.step()) {
  }
  const Executor& executor = replayer.session()->executor();
  const auto id = executor.plan().find_stream(stream);
  return id ? executor.graph().stream(*id).rows() : 0;
}

}  // namespace

InputJournal::InputJournal(JournalHandle journal_handle, journal::FolderScan scan,
                           const journal::Options& options)
    : journal_handle_(std::move(journal_handle)),
      writer_(journal_handle_.folder, scan, options, wall_time(), journal_handle_.log),
      start_(std::move(scan.checkpoint)),
      is_from_format_1_(is_state_of_format_1(start_.state)),
      run_id_(mark(journal::kProjectMark).run != 0 ? mark(journal::kProjectMark).run : random_id() | kTopBit),
      commit_interval_(options.commit_interval) {
  store_log_->writer = &writer_;
  store_log_->log = &journal_handle_.log;
}

InputJournal::Recovered InputJournal::recover(const CompiledProject& expected,
                                              std::function<void()> on_store_changes) {
  store_log_->on_changes = std::move(on_store_changes);
  const Nanos begun = wall_time();
  const std::uint64_t segment = start_.segment;
  Replayer replayer(journal_handle_, std::exchange(start_, {}),
                    {.expected = expected, .store_log = store_log_});
  std::uint64_t records = 0;
  while (replayer.step()) ++records;
  if (replayer.session()) {
    journal_handle_.log.info(
        fmt::format("project '{}' is back, from {} and {}, in {:.2f} s", journal_handle_.project,
                    segment == 1 ? "its start" : fmt::format("checkpoint {}", segment),
                    counted(records, "later record"), static_cast<double>(wall_time() - begun) / kSecond));
  }
  return {replayer.project(), replayer.session()};
}

void InputJournal::register_source(InputRoute& route) {
  journal::EventWriter described;
  described.add(journal::SourceEvent{0, route.source});
  const auto [known, is_new] = source_numbers_.try_emplace(described.bytes(), source_numbers_.size());
  if (is_new) writer_.events().add(journal::SourceEvent{known->second, route.source});
  route.source_number = known->second;
  route.segment = writer_.segment();
}

bool InputJournal::add(journal::RowEvent event, InputRoute& route, PublishAck& ack) {
  if (route.deduplicator && route.deduplicator->drop_if_duplicate(event.row, writer_, ack)) return false;
  if (route.segment != writer_.segment()) register_source(route);
  event.source_number = route.source_number;
  writer_.events().add(event, route.source);
  if (route.deduplicator) route.deduplicator->count(event.row, writer_);
  return true;
}

void InputJournal::record_reject(InputRoute& route) {
  if (route.deduplicator) route.deduplicator->count_reject(writer_);
}

void InputJournal::record_failures(InputRoute& route, std::uint64_t rows) {
  if (route.deduplicator) route.deduplicator->count_failures(rows, writer_);
}

void InputJournal::add(const ControlMessage& control_message, InputRoute& route, PublishAck& ack,
                       std::size_t room_for_keys) {
  if (!route.deduplicator) return;
  if (key_bytes() >= room_for_keys) writer_.forget_expired_marks(wall_time());
  route.deduplicator->on_control_message(control_message, route.source.layout, writer_, ack);
  if (control_message.kind == ControlMessage::Kind::Start && key_bytes() >= room_for_keys &&
      route.deduplicator->is_new_key(writer_))
    ack.failure = fmt::format(
        "the project takes no new Idempotency-Key, as those of the last 24 hours fill {}, which is half of "
        "what its "
        "state leaves of max_memory",
        size_text(key_bytes()));
}

void InputJournal::add_deploy(const CompiledProject& project, const std::vector<std::string>& drops,
                              const Executor& executor) {
  const bool is_first = mark(journal::kProjectMark).run == 0;
  const std::string code = project.code->encoded();
  writer_.events().add(journal::DeployEvent{code, drops});
  writer_.change_mark(journal::kProjectMark) = {.run = run_id_, .text = code};
  for (plan::TableId id = 0; id < project.plan->tables.size(); ++id) {
    if (const StoreLink* link = executor.table(id).link())
      writer_.change_mark(journal::store_mark(project.plan->tables[id].name)).text = link->position();
  }
  writer_.require_sync();
  if (!is_first) writer_.request_checkpoint();
}

std::map<std::string, Source::Resumption::File> InputJournal::files_under(
    const std::string& mark_prefix) const {
  std::map<std::string, Source::Resumption::File> files;
  for (const auto& [name, known] : writer_.marks()) {
    if (!name.starts_with(mark_prefix)) continue;
    files[name.substr(mark_prefix.size())] = {
        known.rows,
        {known.run, static_cast<std::uint32_t>(known.first_hash), static_cast<std::uint32_t>(known.hash)},
        known.text};
  }
  return files;
}

void InputJournal::forget_files_of(const std::string& input) {
  const std::string prefix = source_mark_prefix(input);
  const journal::Marks& marks = writer_.marks();
  for (auto mark = marks.lower_bound(prefix); mark != marks.end() && mark->first.starts_with(prefix); ++mark)
    writer_.change_mark(mark->first) = {};
}

std::optional<std::uint64_t> InputJournal::check_reader(const ReaderProgress& reader,
                                                        const std::string& stream,
                                                        std::uint64_t rows_here) const {
  if (reader.received_rows <= rows_here) return reader.stored_rows;
  // In release 0.3.0 a deploy could lower a stream's count, while its readers went on counting every row.
  // Only a reader that has exactly all the rows is known to have counted so.
  if (is_from_format_1_) {
    const std::uint64_t all_rows = count_by_replay(journal_handle_, stream);
    if (reader.received_rows == all_rows && all_rows - rows_here <= reader.stored_rows)
      return reader.stored_rows - (all_rows - rows_here);
  }
  if (!accepts_loss())
    journal_handle_.folder.fail_shorter_than(reader.name, reader.received_rows - rows_here);
  return std::nullopt;
}

void InputJournal::pin_binding(const std::string& name, InputJournal& publisher, const std::string& stream) {
  binding_pins_[name] = publisher.pin(stream, mark(name).rows);
}

StreamOffset InputJournal::resume_binding(const std::string& name, StreamOffset now) {
  const journal::Mark& known = mark(name);
  if (known.run == now.run && known.rows <= now.rows) return {known.run, known.rows};
  if (known.run == now.run)
    journal_handle_.log.warning(fmt::format("{}: the publisher has lost its last {}, which had been sent",
                                            name, counted(known.rows - now.rows, "row")));
  set_binding_offset(name, now);
  return now;
}

void InputJournal::keep_only_bindings(const std::set<std::string>& names) {
  std::erase_if(binding_pins_, [&](const auto& pin) { return !names.contains(pin.first); });
  for (const auto& [name, known] : writer_.marks()) {
    if (name.starts_with("binding:") && known.run != 0 && !names.contains(name))
      writer_.change_mark(name) = {};
  }
}

bool InputJournal::is_commit_due() const {
  return writer_.uncommitted_bytes() >= kMaxUncommittedBytes || wall_time() >= next_commit_;
}

// Group commit: under load, the next commit is due after four times as long as this one took. So about a
// fifth of the time is spent waiting for the disk.
void InputJournal::commit() {
  if (!writer_.has_uncommitted()) return;
  const Nanos begun = wall_time();
  writer_.commit();
  for (const auto& [name, pin] : binding_pins_) pin->rows = mark(name).rows;
  const Nanos ended = wall_time();
  next_commit_ = ended + commit_interval_.value_or(
                             std::clamp(4 * (ended - begun), kMinCommitInterval, kMaxCommitInterval));
}

void InputJournal::checkpoint(const Executor& executor) {
  writer_.checkpoint(executor, wall_time());
  source_numbers_.clear();
}

}  // namespace weir
