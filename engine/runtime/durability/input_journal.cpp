#include "runtime/durability/input_journal.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/random_id.hpp"
#include "base/text.hpp"
#include "base/time/clocks.hpp"
#include "operators/core/state_format.hpp"
#include "runtime/durability/source_offsets.hpp"

namespace weir {
namespace {

constexpr std::size_t kMaxUncommittedBytes = std::size_t{8} << 20U;
// Set in every run id, as 0 means that there is none.
constexpr std::uint64_t kTopBit = std::uint64_t{1} << 63U;
constexpr Nanos kMinCommitInterval = kMillisecond;
constexpr Nanos kMaxCommitInterval = 100 * kMillisecond;

std::uint64_t count_by_replay(const JournalHandle& journal, const std::string& stream) {
  Replayer replayer(journal, journal.folder.oldest_checkpoint(journal.log), {});
  while (replayer.step() != 0) {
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
}

InputJournal::Recovered InputJournal::recover(const CompiledProject& expected, HealthBoard& health,
                                              std::function<void()> on_store_changes) {
  store_log_->health = &health;
  store_log_->on_changes = std::move(on_store_changes);
  const Nanos begun = wall_time();
  const std::uint64_t segment = start_.segment;
  Replayer replayer(journal_handle_, std::exchange(start_, {}),
                    {.expected = expected, .store_log = store_log_});
  std::uint64_t records = 0;
  while (const std::size_t events = replayer.step()) records += events;
  if (replayer.session()) {
    journal_handle_.log.info(
        fmt::format("project '{}' is back, from {} and {}, in {:.2f} s", journal_handle_.project,
                    segment == 1 ? "its start" : fmt::format("checkpoint {}", segment),
                    counted(records, "later record"), static_cast<double>(wall_time() - begun) / kSecond));
  }
  return {replayer.project(), replayer.session()};
}

std::uint64_t InputJournal::number_of(const SourceDescriptor& source) {
  journal::EventWriter described;
  described.add(journal::SourceEvent{0, source});
  const auto [known, is_new] = source_numbers_.try_emplace(described.bytes(), source_numbers_.size());
  if (is_new) writer_.events().add(journal::SourceEvent{known->second, source});
  return known->second;
}

void InputJournal::add_deploy(const journal::DeployEvent& deploy, const Executor& executor) {
  const bool is_first = mark(journal::kProjectMark).run == 0;
  writer_.events().add(deploy);
  writer_.change_mark(journal::kProjectMark) = {.run = run_id_, .text = deploy.code};
  for (plan::TableId id = 0; id < executor.plan().tables.size(); ++id) {
    if (const StoreLink* link = executor.table(id).link())
      writer_.change_mark(journal::store_mark(executor.plan().tables[id].name)).text = link->position();
  }
  writer_.require_sync();
  if (!is_first) writer_.request_checkpoint();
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
  binding_pins_[name] = publisher.pin(stream, mark(name).rows, Numbering::All);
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
    const std::string binding = name.starts_with(kOffsetMark) ? name.substr(kOffsetMark.size()) : name;
    if (binding.starts_with("binding:") && !known.is_blank() && !names.contains(binding))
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
