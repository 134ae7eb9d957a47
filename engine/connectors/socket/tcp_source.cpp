// The `tcp` source. socket_sources.hpp declares it.
#include "connectors/common/pushed_input.hpp"
#include "connectors/socket/blocking_connection.hpp"
#include "connectors/socket/socket_sources.hpp"

namespace weir::net {

namespace {

/// Each connection is an input of its own, so CSV has a header each time.
class TcpSource final : public Source {
 public:
  explicit TcpSource(const ConnectorRequest& request)
      : destination_(Destination::of_tcp(request)),
        input_(decoder_for(format_of(request.settings, request.registry, "csv"), request,
                           Carrier::Connection)) {}

  std::string name() const override { return destination_.name; }
  std::optional<std::string> id() const override { return std::nullopt; }
  bool is_live() const override { return true; }

  void open(ConnectorContext& context, const Offsets& /*offsets*/) override {
    context_ = &context;
    connection_.emplace(context.stop_token(), Duration::zero()).connect(destination_);
    input_.start(name());
    has_bytes_ = false;
    skipped_ = 0;
  }

  bool read(RowBatch& rows) override {
    for (int reads = 0; reads < kMaxReads && !rows.is_full(); ++reads) {
      if (!has_bytes_ && !receive(rows, reads == 0 ? kSourceWait : Duration::zero())) break;
      try {
        has_bytes_ = input_.decode(rows);
      } catch (const Error& error) {
        throw Refused(error.what());
      }
      const std::uint64_t before = std::exchange(skipped_, input_.decoder().skipped());
      if (skipped_ != before) context_->count_unmatched(skipped_ - before);
    }
    return true;
  }

  void abort() noexcept override { connection_.reset(); }
  void close() override { connection_.reset(); }

 private:
  bool receive(RowBatch& rows, Duration wait) try {
    const std::optional<std::string_view> bytes = connection_->read(wait);
    if (bytes) input_.offer(*bytes);
    return bytes.has_value();
  } catch (const Unavailable&) {
    input_.decoder().break_off(rows);
    throw;
  }

  Destination destination_;
  PushedInput input_;
  ConnectorContext* context_ = nullptr;
  std::optional<BlockingConnection> connection_;
  bool has_bytes_ = false;
  /// How many of this connection's messages have been counted as unmatched.
  std::uint64_t skipped_ = 0;
};

}  // namespace

std::unique_ptr<Source> tcp_source(const ConnectorRequest& request) {
  return std::make_unique<TcpSource>(request);
}

}  // namespace weir::net
