#include "runtime/worker/ingress.hpp"

#include <fmt/core.h>

#include "runtime/admission/max_ahead.hpp"
#include "runtime/admission/request_deduplicator.hpp"

namespace weir {

namespace {

// The memory that Idempotency-Keys may use. They must not be what stops a project, so they leave its state
// room to grow.
std::size_t room_for_keys(const ProjectInstance& instance) {
  const std::size_t limit = instance.settings().max_memory.value_or(SIZE_MAX);
  return (limit - std::min(limit, instance.executor().state_bytes())) / 2;
}

}  // namespace

bool Ingress::open() {
  if (route_.bypass) return true;
  if (std::exchange(version_, instance_.version()) == instance_.version()) return admission_.has_value();
  admission_.reset();
  const Executor& executor = instance_.executor();
  const std::optional<plan::InputId> input = find_input(executor.plan(), route_.source.input);
  if (!input) return false;

  journal::Writer* const journal = instance_.journal() != nullptr ? &instance_.journal()->writer() : nullptr;
  if (route_.mark && !deduplicator_)
    deduplicator_ = route_.is_request
                        ? std::make_unique<RequestDeduplicator>(*route_.mark, *journal, route_.source.layout,
                                                                room_for_keys(instance_))
                        : std::make_unique<Deduplicator>(*route_.mark, journal);
  Admission::Options options{.counts_failures = options_.is_acknowledged};
  if (route_.plan == executor.shared_plan()) options.unchecked = route_.unchecked;
  if (options_.checks_max_ahead) options.check_ahead = MaxAheadCheck(instance_.settings().max_ahead);
  if (journal != nullptr || deduplicator_) options.ledger = this;
  admission_.emplace(executor, *input, route_.source, std::move(options));
  return true;
}

void Ingress::take(std::span<const InputRow> rows, Delivery delivery, PublishAck& ack) {
  // The arrival clock moves before each row.
  for (const std::size_t count = clock_.is_arrival() || route_.bypass ? 1 : rows.size(); !rows.empty();
       rows = rows.subspan(count)) {
    clock_.on_rows();
    if (route_.bypass) [[unlikely]] {
      instance_.session()->run_input([&](Executor& executor) { route_.bypass(executor, rows.front()); });
    } else {
      instance_.session()->admit(*admission_, rows.first(count), delivery, ack);
    }
  }
}

void Ingress::take(const ControlMessage& control_message, PublishAck& ack) {
  if (deduplicator_) deduplicator_->on_control_message(control_message, ack);
}

void Ingress::push(const std::byte* row, ConstraintCheck check) {
  if (version_ != instance_.version() && !open()) [[unlikely]]
    instance_.log().error(fmt::format(
        "a deploy has removed the input {}, and rows that are pushed to it are lost", route_.source.input));
  if (!admission_) return;
  detail::ExecutorSession& session = *instance_.session();
  if (!session.is_running()) clock_.on_rows();
  session.push(*admission_, row, check);
}

bool Ingress::record(const InputRow& row, Delivery delivery, PublishAck& ack) {
  if (deduplicator_ && deduplicator_->drop_if_repeat(row.row, ack)) return false;
  record_all({&row, 1}, delivery);
  return true;
}

bool Ingress::expects_repeats(const PublishAck& ack) const {
  return deduplicator_ && deduplicator_->may_drop(ack);
}

void Ingress::record_all(std::span<const InputRow> rows, Delivery delivery) {
  if (InputJournal* const journal = instance_.journal()) {
    journal::Writer& writer = journal->writer();
    if (std::exchange(segment_, writer.segment()) != writer.segment())
      source_number_ = journal->number_of(route_.source);
    writer.events().add_rows(source_number_, delivery, rows, route_.source);
  }
  if (deduplicator_) deduplicator_->count(rows);
}

void Ingress::record_faults(std::uint64_t rejected, std::uint64_t failed, std::uint64_t late) {
  if (deduplicator_) deduplicator_->count_faults(rejected, failed, late);
}

}  // namespace weir
