#include "server/subscribers/broadcasters.hpp"

#include <boost/asio/steady_timer.hpp>
#include <fmt/core.h>

#include "base/text.hpp"
#include "server/subscribers/rate_limiter.hpp"
#include "server/subscribers/row_encoder.hpp"

namespace weir::server {

/// Reads one stream from its worker, and sends the rows in one form to all who subscribe to that form. The
/// subscribers' outboxes own it.
class Broadcasters::Tap : public std::enable_shared_from_this<Tap> {
 public:
  Tap(Broadcasters& owner, Key key, std::shared_ptr<Worker> worker)
      : owner_(owner),
        key_(std::move(key)),
        worker_(std::move(worker)),
        uri_(plan().uri_of(stream())),
        waker_(std::make_shared<net::AsioWaker>(owner.executor_)),
        channel_(std::make_shared<Channel>(ChannelSize{}, worker_->waker(), waker_)) {
    waker_->on_ring = [this] { shared_from_this()->driver(); };
    waker_->arm();
    ChannelTarget target = whole_stream(plan(), stream());
    target.follows_columns = encoding() == Encoding::JsonLines;
    // Only the binary form, for other daemons, carries watermarks. They would wake this thread for every
    // input.
    worker_->add_output(
        {channel_, {std::move(target)}, encoding() == Encoding::Binary, OutputChannel::Reader::Client});
  }
  Tap(const Tap&) = delete;
  Tap& operator=(const Tap&) = delete;

  ~Tap() {
    waker_->on_ring = nullptr;
    channel_->abandon();
    owner_.broadcasters_.erase(key_);
  }

  // Has the worker put a Start message into the channel, tagged with a number for this subscriber. `admit`
  // adds the subscriber when the message arrives, so it receives exactly the rows that follow.
  void join(const std::shared_ptr<Outbox>& outbox, const std::function<void()>& at_start) {
    outbox->source = shared_from_this();
    joining_[++joins_] = outbox;
    worker_->post([&worker = *worker_, path = plan().streams[stream()].path, channel = channel_,
                   join = joins_, at_start] {
      const std::optional<StreamOffset> position = worker.position_of(path);
      if (worker.has_ended() || !position) return;
      if (at_start) at_start();
      channel->announce({ControlMessage::Kind::Start, *position}, join);
    });
  }

 private:
  static constexpr int kWokenAtOnce = 16;

  const plan::Plan& plan() const { return *std::get<0>(key_); }
  plan::StreamId stream() const { return std::get<plan::StreamId>(key_); }
  Encoding encoding() const { return std::get<Form>(key_).encoding; }

  // Handles one batch and then wakes itself again, so that writes to subscribers can run between batches.
  void driver() {
    waker_->arm();
    Channel::Poll poll = channel_->receive();
    if (!poll.batch) {
      if (poll.watermark > clock_) share({}, clock_ = poll.watermark);
      if (poll.ending != EndReason::None) end();
      return;
    }
    if (const ControlMessage* control_message = poll.batch->control_message(); control_message == nullptr) {
      std::get<Form>(key_).sample == 0 ? share(poll.batch->entries(), kNoTime)
                                       : share_sample(poll.batch->entries());
    } else if (control_message->kind == ControlMessage::Kind::Columns) {
      encoder_.change_columns(*control_message);
    } else {
      admit(poll.batch->entries().front());
    }
    channel_->release(std::move(poll.batch));
    waker_->ring();
  }

  void admit(const Batch::Entry& start_message) {
    const auto outbox = joining_.extract(start_message.binding).mapped().lock();
    if (!outbox) return;
    outbox->rows_before = start_message.control_message().position.rows;
    outbox->news.notify();
    members_.push_back(outbox);
  }

  void share_sample(std::span<const Batch::Entry> rows) {
    if (const std::vector<Batch::Entry> chosen = sampler_.choose(rows); !chosen.empty()) {
      last_left_out_.clear();
      share([&, prefix = note_of_skipped()] { return prefix + encoder_.encoded(chosen, kNoTime); });
    } else if (!rows.empty()) {
      last_left_out_ = encoder_.encoded(rows.last(1), kNoTime);
      quiet_.expires_after(net::Duration(kSecond) / std::min<std::uint64_t>(std::get<Form>(key_).sample, 10));
      quiet_.async_wait([weak = weak_from_this()](const boost::system::error_code& cancelled) {
        if (const auto broadcaster = weak.lock(); broadcaster && !cancelled)
          broadcaster->share_end_of_burst();
      });
    }
  }

  void share_end_of_burst() {
    if (last_left_out_.empty()) return;
    sampler_.choose_last();
    share([text = note_of_skipped() + std::exchange(last_left_out_, {})] { return text; });
  }

  std::string note_of_skipped() {
    const std::uint64_t skipped = sampler_.take_skipped();
    return skipped == 0 ? "" : fmt::format("[\"skipped\",{}]\n", skipped);
  }

  void share(std::span<const Batch::Entry> rows, Nanos clock) {
    share([&] { return encoder_.encoded(rows, clock); });
  }

  template <class Encode>
  void share(const Encode& encode) {
    Outbox::Piece piece;
    std::erase_if(members_, [&](const std::weak_ptr<Outbox>& member) {
      const auto outbox = member.lock();
      if (outbox && outbox->bytes > owner_.max_backlog_) drop(*outbox);
      if (!outbox || outbox->ending) return true;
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
    for (int woken = 0; woken < kWokenAtOnce && !unwoken_.empty(); ++woken, unwoken_.pop_front()) {
      if (const auto outbox = unwoken_.front().lock()) outbox->news.notify();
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
    share_end_of_burst();
    const ProjectStats stats = worker_->stats();
    std::string reason = stats.has_ended
                             ? stats.failure
                             : "a deploy has removed the stream, or changed its types or its table";
    if (reason.empty() && !owner_.expects_end_) reason = "the project has ended";
    for (const auto& [join, outbox] : std::exchange(joining_, {})) members_.push_back(outbox);
    for (const auto& member : std::exchange(members_, {})) {
      if (const auto outbox = member.lock()) outbox->end(reason);
    }
  }

  Broadcasters& owner_;
  Key key_;
  std::shared_ptr<Worker> worker_;
  std::string uri_;
  RowEncoder encoder_{encoding(), RowLayout(plan().schema_of(stream()))};
  RateLimiter sampler_{std::get<Form>(key_).sample};
  /// The latest row, encoded, if sampling skipped it. It is sent after all if the stream goes quiet.
  std::string last_left_out_;
  net::asio::steady_timer quiet_{owner_.executor_};
  std::shared_ptr<net::AsioWaker> waker_;
  std::shared_ptr<Channel> channel_;
  Nanos clock_ = kNoTime;
  std::uint32_t joins_ = 0;
  std::map<std::uint32_t, std::weak_ptr<Outbox>> joining_;
  std::vector<std::weak_ptr<Outbox>> members_;
  std::deque<std::weak_ptr<Outbox>> unwoken_;
  bool is_waking_ = false;
};

std::shared_ptr<Outbox> Broadcasters::subscribe(const std::shared_ptr<Worker>& worker,
                                                const std::shared_ptr<const plan::Plan>& plan,
                                                plan::StreamId stream, Form form,
                                                const std::function<void()>& at_start) {
  const Key key{plan, stream, form};
  std::shared_ptr<Tap> broadcaster = broadcasters_[key].lock();
  if (!broadcaster) broadcasters_[key] = broadcaster = std::make_shared<Tap>(*this, key, worker);
  auto outbox = std::make_shared<Outbox>(executor_);
  broadcaster->join(outbox, at_start);
  return outbox;
}

}  // namespace weir::server
