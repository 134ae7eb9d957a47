#include "server/subscribers/broadcasters.hpp"

#include <boost/asio/steady_timer.hpp>
#include <fmt/core.h>

#include "base/text.hpp"
#include "server/http/exchange.hpp"
#include "server/subscribers/rate_limiter.hpp"
#include "server/subscribers/row_encoder.hpp"

namespace weir::server {

/// Reads one stream from its worker, and sends the rows in one form to all who subscribe to that form. The
/// subscribers' outboxes own it.
class Broadcasters::Broadcaster : public std::enable_shared_from_this<Broadcaster> {
 public:
  Broadcaster(Broadcasters& owner, Key key, std::shared_ptr<Worker> worker)
      : owner_(owner),
        key_(std::move(key)),
        worker_(std::move(worker)),
        uri_(plan().uri_of(stream())),
        waker_(std::make_shared<net::AsioWaker>(owner.executor_)),
        channel_(std::make_shared<Channel>(ChannelSize{}, worker_->waker(), waker_)) {
    waker_->on_wake = [this] { shared_from_this()->forward_batch(); };
    waker_->arm();
    ChannelTarget target = whole_stream(plan(), stream());
    target.follows_columns = encoding().is_json();
    // Only the protocol between daemons carries watermarks. They would wake this thread for every
    // input step.
    worker_->add_output(
        {channel_, {std::move(target)}, encoding().is_binding(), OutputChannel::Reader::Client});
  }
  Broadcaster(const Broadcaster&) = delete;
  Broadcaster& operator=(const Broadcaster&) = delete;

  ~Broadcaster() {
    waker_->on_wake = nullptr;
    channel_->abandon();
    owner_.broadcasters_.erase(key_);
  }

  // Has the worker put a Start message into the channel, tagged with a number for this subscriber. `admit`
  // adds the subscriber when the message arrives, so it receives exactly the rows that follow.
  void join(const std::shared_ptr<Outbox>& outbox, const Worker::Command& at_start) {
    outbox->broadcaster = shared_from_this();
    joining_[++joins_] = outbox;
    worker_->post([path = plan().streams[stream()].path, channel = channel_, join = joins_,
                   at_start](RunningProject& project) {
      const std::optional<StreamOffset> position = project.position_of(path);
      if (project.has_ended() || !position) return;
      if (at_start) at_start(project);
      channel->announce({ControlMessage::Kind::Start, *position}, join);
    });
  }

 private:
  static constexpr int kMaxWakesPerTurn = 16;

  const plan::Plan& plan() const { return *std::get<0>(key_); }
  plan::StreamId stream() const { return std::get<plan::StreamId>(key_); }
  const Encoding& encoding() const { return std::get<Form>(key_).encoding; }

  // Handles one batch and then wakes itself again, so that writes to subscribers can run between batches.
  void forward_batch() {
    waker_->arm();
    Channel::Poll poll = channel_->receive();
    if (!poll.batch) {
      if (poll.watermark > clock_) broadcast({}, clock_ = poll.watermark);
      if (poll.end_reason != EndReason::None) end();
      return;
    }
    if (const ControlMessage* control_message = poll.batch->control_message(); control_message == nullptr) {
      std::get<Form>(key_).sample == 0 ? broadcast(poll.batch->entries(), kNoTime)
                                       : broadcast_sample(poll.batch->entries());
    } else if (control_message->kind == ControlMessage::Kind::Columns) {
      encoder_.change_columns(*control_message);
    } else {
      admit(poll.batch->entries().front());
    }
    channel_->release(std::move(poll.batch));
    waker_->wake();
  }

  void admit(const Batch::Entry& start_message) {
    const auto outbox = joining_.extract(start_message.binding).mapped().lock();
    if (!outbox) return;
    outbox->rows_before = control_message_in(start_message).position.rows;
    outbox->wakeup.notify();
    subscribers_.push_back(outbox);
  }

  void broadcast_sample(std::span<const Batch::Entry> rows) {
    if (const std::vector<Batch::Entry> chosen = rate_limiter_.choose(rows); !chosen.empty()) {
      last_skipped_row_.clear();
      broadcast([&, prefix = skipped_count_line()] { return prefix + encoder_.encoded(chosen); });
    } else if (!rows.empty()) {
      last_skipped_row_ = encoder_.encoded(rows.last(1));
      idle_timer_.expires_after(net::Duration(kSecond) /
                                std::min<std::uint64_t>(std::get<Form>(key_).sample, 10));
      idle_timer_.async_wait([weak = weak_from_this()](const boost::system::error_code& cancelled) {
        if (const auto broadcaster = weak.lock(); broadcaster && !cancelled)
          broadcaster->broadcast_end_of_burst();
      });
    }
  }

  void broadcast_end_of_burst() {
    if (last_skipped_row_.empty()) return;
    rate_limiter_.choose_last();
    broadcast([text = skipped_count_line() + std::exchange(last_skipped_row_, {})] { return text; });
  }

  std::string skipped_count_line() {
    const std::uint64_t skipped = rate_limiter_.take_skipped();
    return skipped == 0 ? "" : fmt::format("[\"skipped\",{}]\n", skipped);
  }

  void broadcast(std::span<const Batch::Entry> rows, Nanos clock) {
    broadcast([&] { return encoder_.encoded(rows, clock); });
  }

  template <class Encode>
  void broadcast(const Encode& encode) {
    Outbox::Piece piece;
    std::erase_if(subscribers_, [&](const std::weak_ptr<Outbox>& member) {
      const auto outbox = member.lock();
      if (outbox && outbox->bytes > owner_.max_backlog_) drop(*outbox);
      if (!outbox || outbox->end_reason) return true;
      if (!piece) piece = std::make_shared<const std::string>(encode());
      if (outbox->pieces.empty()) unwoken_.push_back(outbox);
      outbox->add(piece);
      return false;
    });
    if (!is_waking_) wake_some();
  }

  // Wakes only a few subscribers in each turn, so that other requests can run between turns. Rows that arrive
  // meanwhile go out in the same write.
  void wake_some() {
    for (int woken = 0; woken < kMaxWakesPerTurn && !unwoken_.empty(); ++woken, unwoken_.pop_front()) {
      if (const auto outbox = unwoken_.front().lock()) outbox->wakeup.notify();
    }
    is_waking_ = !unwoken_.empty();
    if (!is_waking_) return;
    net::post(owner_.executor_, [weak = weak_from_this()] {
      if (const auto broadcaster = weak.lock()) broadcaster->wake_some();
    });
  }

  void drop(Outbox& outbox) {
    const std::string why = fmt::format("it fell more than {} behind", size_text(owner_.max_backlog_));
    ++owner_.dropped_;
    owner_.log_.warning(fmt::format("a subscriber of {} is dropped, as {}", uri_, why));
    outbox.pieces.clear();
    outbox.end("this subscriber is too slow: " + why);
  }

  void end() {
    broadcast_end_of_burst();
    const ProjectStats stats = worker_->status().stats();
    std::string reason = stats.has_ended
                             ? stats.failure
                             : "a deploy has removed the stream, or changed its types or its table";
    if (reason.empty() && !owner_.expects_end_) reason = kProjectHasEnded;
    for (const auto& [join, outbox] : std::exchange(joining_, {})) subscribers_.push_back(outbox);
    for (const auto& member : std::exchange(subscribers_, {})) {
      if (const auto outbox = member.lock()) outbox->end(reason);
    }
  }

  Broadcasters& owner_;
  Key key_;
  std::shared_ptr<Worker> worker_;
  std::string uri_;
  RowEncoder encoder_{encoding(), plan().streams[stream()].path, RowLayout(plan().schema_of(stream()))};
  RateLimiter rate_limiter_{std::get<Form>(key_).sample};
  /// The latest row, encoded, if sampling skipped it. It is sent after all if the stream goes quiet.
  std::string last_skipped_row_;
  net::asio::steady_timer idle_timer_{owner_.executor_};
  std::shared_ptr<net::AsioWaker> waker_;
  std::shared_ptr<Channel> channel_;
  Nanos clock_ = kNoTime;
  std::uint32_t joins_ = 0;
  std::map<std::uint32_t, std::weak_ptr<Outbox>> joining_;
  std::vector<std::weak_ptr<Outbox>> subscribers_;
  std::deque<std::weak_ptr<Outbox>> unwoken_;
  bool is_waking_ = false;
};

std::shared_ptr<Outbox> Broadcasters::subscribe(const std::shared_ptr<Worker>& worker,
                                                const std::shared_ptr<const plan::Plan>& plan,
                                                plan::StreamId stream, Form form,
                                                const Worker::Command& at_start) {
  if (const Format* format = form.encoding.format;
      format != nullptr && format->framing == Format::Framing::Whole)
    throw HttpError(
        406, fmt::format("the format {} can be read only once it has ended, and these rows have no end",
                         format->name));
  const Key key{plan, stream, form};
  std::shared_ptr<Broadcaster> broadcaster = broadcasters_[key].lock();
  if (!broadcaster) broadcasters_[key] = broadcaster = std::make_shared<Broadcaster>(*this, key, worker);
  auto outbox = std::make_shared<Outbox>(executor_);
  broadcaster->join(outbox, at_start);
  return outbox;
}

}  // namespace weir::server
