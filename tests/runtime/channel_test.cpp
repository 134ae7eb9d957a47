#include "runtime/channel/channel.hpp"

#include <numeric>
#include <set>
#include <thread>

#include <doctest/doctest.h>

namespace weir::testing {
namespace {

using Times = std::vector<Nanos>;

struct ChannelFixture {
  void send(const Times& times) {
    for (const Nanos time : times) channel.filling().add({.time = time});
    channel.send();
  }

  /// Receives the next batch, releases it to the producer, and returns the times of its rows.
  Times take() {
    Channel::Poll polled = channel.receive();
    Times times;
    if (!polled.batch) return times;
    for (const Batch::Entry& entry : polled.batch->entries()) times.push_back(entry.time);
    channel.release(std::move(polled.batch));
    return times;
  }

  EventCount producer;
  EventCount consumer;
  Channel channel{{.batch_rows = 3, .batches = 2}, unowned(producer), unowned(consumer)};
};

template <class Action>
bool wakes(EventCount& waker, Action action) {
  const EventCount::Ticket before = waker.ticket();
  action();
  return waker.was_woken_since(before);
}

TEST_CASE("a batch is full by its rows or by its bytes") {
  Batch batch(2);
  batch.add({});
  CHECK_FALSE(batch.is_full());
  batch.add({});
  CHECK(batch.is_full());
  batch.clear();
  CHECK_FALSE(batch.is_full());
  batch.arena().allocate(std::size_t{1} << 20);
  CHECK(batch.is_full());
}

TEST_CASE_FIXTURE(ChannelFixture, "batches arrive in the order sent, and an empty one is not sent") {
  CHECK(wakes(consumer, [&] { send({3, 1}); }));
  CHECK_FALSE(wakes(consumer, [&] { send({}); }));
  send({2});
  CHECK(take() == Times{3, 1});
  CHECK(take() == Times{2});
  CHECK_FALSE(channel.receive().batch);
}

TEST_CASE_FIXTURE(ChannelFixture,
                  "a full channel has room again when a batch is released, not when it is received") {
  send({1});
  CHECK_FALSE(channel.is_full());
  send({2});
  Channel::Poll polled = channel.receive();
  CHECK(channel.is_full());
  CHECK(wakes(producer, [&] { channel.release(std::move(polled.batch)); }));
  CHECK_FALSE(channel.is_full());
}

TEST_CASE_FIXTURE(ChannelFixture, "a batch sent to a full channel is kept, and counts against the capacity") {
  for (const Nanos time : {1, 2, 3}) send({time});
  CHECK(take() == Times{1});
  CHECK(channel.is_full());
  CHECK(take() == Times{2});
  CHECK(take() == Times{3});
}

TEST_CASE_FIXTURE(ChannelFixture, "doubling the capacity wakes the producer and gives it room") {
  for (const Nanos time : {1, 2, 3}) send({time});
  CHECK(wakes(producer, [&] { channel.double_capacity(); }));
  CHECK_FALSE(channel.is_full());
  send({4});
  CHECK(channel.is_full());
}

TEST_CASE_FIXTURE(ChannelFixture, "batches are reused, and come back empty") {
  std::set<const Batch*> batches;
  for (Nanos time = 0; time < 20; ++time) {
    batches.insert(&channel.filling());
    send({time});
    CHECK(take() == Times{time});
  }
  CHECK(batches.size() == 2);
}

TEST_CASE_FIXTURE(ChannelFixture, "a watermark travels without rows, and uses no capacity") {
  CHECK(channel.receive().watermark == kNoTime);
  for (Nanos clock = 1; clock <= 5; ++clock) CHECK(wakes(consumer, [&] { channel.send_watermark(clock); }));
  CHECK_FALSE(wakes(consumer, [&] { channel.send_watermark(5); }));
  CHECK_FALSE(channel.is_full());
  const Channel::Poll polled = channel.receive();
  CHECK_FALSE(polled.batch);
  CHECK(polled.watermark == 5);
  CHECK(polled.end_reason == EndReason::None);
}

TEST_CASE_FIXTURE(ChannelFixture, "neither a watermark nor the end of a channel overtakes a row") {
  channel.filling().add({.time = 1});
  channel.send_watermark(7);
  channel.filling().add({.time = 8});
  channel.close(EndReason::Interrupted);
  CHECK(take() == Times{1});
  CHECK(take() == Times{8});
  const Channel::Poll polled = channel.receive();
  CHECK(polled.watermark == 7);
  CHECK(polled.end_reason == EndReason::Interrupted);
}

TEST_CASE_FIXTURE(ChannelFixture, "an abandoned channel is never full, and keeps no more rows") {
  send({1});
  send({2});
  CHECK(wakes(producer, [&] { channel.abandon(); }));
  CHECK_FALSE(channel.is_full());
  CHECK_FALSE(wakes(consumer, [&] { send({3}); }));
  CHECK(channel.filling().entries().empty());
}

TEST_CASE_FIXTURE(ChannelFixture,
                  "between two threads no row is lost, reordered or overtaken by a watermark") {
  Times sent(5000);
  std::iota(sent.begin(), sent.end(), 0);
  const std::jthread sender([&] {
    for (const Nanos time : sent) {
      for (auto ticket = producer.ticket(); channel.is_full(); ticket = producer.ticket())
        producer.wait_past(ticket);
      channel.filling().add({.time = time});
      if (channel.filling().is_full()) channel.send_watermark(time + 1);
    }
    channel.close(EndReason::Complete);
  });

  Times received;
  int broken_watermarks = 0;
  while (true) {
    const EventCount::Ticket ticket = consumer.ticket();
    Channel::Poll polled = channel.receive();
    if (polled.batch) {
      for (const Batch::Entry& entry : polled.batch->entries()) received.push_back(entry.time);
      channel.release(std::move(polled.batch));
      continue;
    }
    if (polled.watermark > std::ssize(received)) ++broken_watermarks;
    if (polled.end_reason != EndReason::None) break;
    consumer.wait_past(ticket);
  }
  CHECK(received == sent);
  CHECK(broken_watermarks == 0);
}

}  // namespace
}  // namespace weir::testing
