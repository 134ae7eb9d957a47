// A plug-in with a source that breaks once, a sink that writes any format, and a format that TCP cannot
// carry.
#include <fstream>

#include <weir/connector.hpp>
#include <weir/fields.hpp>
#include <weir/registry.hpp>

namespace {

struct Tagged {
  std::int64_t n;
  std::vector<std::string> tags;
};
WEIR_FIELDS(Tagged, n, tags)

class FlakySource final : public weir::Source {
 public:
  explicit FlakySource(const weir::ConnectorSetup& setup)
      : last_(std::stoll(setup.option("flaky").value_or("0"))) {
    if (last_ == 0) setup.refuse("flaky", "there is nothing to count");
  }

  std::string name() const override { return "flaky"; }
  void open(weir::ConnectorContext& /*context*/, const weir::Offsets& /*offsets*/) override {}
  bool read(weir::RowBatch& batch) override {
    for (std::int64_t n = 1; n <= last_; ++n) {
      if (n == last_ && !std::exchange(has_broken_, true)) throw weir::Unavailable("the line is down");
      batch.add(Tagged{n, {"a"}});
    }
    return false;
  }

 private:
  std::int64_t last_;
  bool has_broken_ = false;
};

class AppendingSink final : public weir::Sink {
 public:
  explicit AppendingSink(const weir::ConnectorSetup& setup)
      : path_(setup.path("append")), encoder_(setup.encoder("csv")) {}

  std::string name() const override { return path_; }
  std::optional<std::uint64_t> open(weir::ConnectorContext& /*context*/,
                                    const weir::SinkPosition& position) override {
    return position.rows;
  }
  void write(const weir::RowBatch& rows, std::uint64_t /*first*/) override {
    std::string bytes;
    encoder_->encode(rows, bytes);
    std::ofstream(path_, std::ios::app) << bytes;
  }

 private:
  std::string path_;
  std::unique_ptr<weir::Encoder> encoder_;
};

}  // namespace

WEIR_PLUGIN(registry) {
  registry.add_source("flaky",
                      [](const weir::ConnectorSetup& setup) { return std::make_unique<FlakySource>(setup); });
  registry.add_sink("append",
                    [](const weir::ConnectorSetup& setup) { return std::make_unique<AppendingSink>(setup); });
  registry.add_format({.name = "whole",
                       .framing = weir::Format::Framing::Whole,
                       .decoder = [](const weir::ConnectorSetup&) -> std::unique_ptr<weir::Decoder> {
                         throw weir::Error("TCP has asked for a decoder");
                       }});
}
