// A source, a sink and a format for streams with a column `n`, written against the public API alone.
#pragma once

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <mutex>
#include <thread>

#include "api/ticks.hpp"

namespace weir::testing {

/// Waits for something that another thread does. The timeout only turns a hang into a failure.
template <class Condition>
void await_condition(const Condition& holds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!holds() && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  REQUIRE(holds());
}

/// Copies a data_dir that is in use, which gives what a kill at this moment would leave.
inline std::string as_if_killed(const std::string& data_dir, const std::string& copy) {
  std::filesystem::copy(data_dir, copy, std::filesystem::copy_options::recursive);
  return copy;
}

inline RuntimeOptions quietly(RuntimeOptions options = {}) {
  options.log = [](LogLevel, std::string_view) {};
  if (!options.data_dir.empty()) options.sync = false;
  return options;
}

/// Passes its input `In` on to `Out`, and keeps the count and the sum of `n` in a table.
inline ProjectSpec totalling(const std::string& more = "") {
  return {"p",
          "CREATE INPUT STREAM In (n long); CREATE OUTPUT STREAM Out AS SELECT * FROM In;"
          "CREATE TABLE Totals (id long KEY, rows long, total long);"
          "INSERT INTO Totals SELECT 0 AS id, 1 AS rows, n AS total FROM In "
          "ON CONFLICT DO UPDATE SET rows = rows + 1, total = total + excluded.total;" +
              more};
}

/// Returns the count or the sum of a `totalling` project.
inline std::int64_t total_in(Runtime& runtime, const char* column = "total") {
  return runtime.call("p", [&](Project& project) {
    const Table totals = project.table("Totals");
    return totals.size() == 0 ? 0 : totals.get(std::int64_t{0}).get<std::int64_t>(column);
  });
}

/// Gives the numbers from 1 to `last`, three in each call, and sets an offset after each fourth.
class CountingSource final : public Source {
 public:
  explicit CountingSource(std::int64_t last) : last_(last) {}

  // The hooks may throw.
  std::function<void(const Offsets&)> on_open = [](const Offsets&) {};
  std::function<void(std::int64_t)> before_row = [](std::int64_t) {};
  std::function<void(std::int64_t)> on_commit = [](std::int64_t) {};
  bool stays_open = false;
  std::atomic<int> aborts = 0;
  std::atomic<int> closes = 0;

  std::string name() const override { return "counter"; }
  bool is_live() const override { return stays_open; }
  void open(ConnectorContext& /*context*/, const Offsets& offsets) override {
    on_open(offsets);
    given_ = offsets.of().empty() ? 0 : std::stoll(offsets.of());
  }
  bool read(RowBatch& batch) override {
    if (given_ == last_ && stays_open) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    for (int i = 0; i < 3 && given_ < last_; ++i) {
      before_row(given_ + 1);
      batch.add(Number{++given_});
      if (given_ % 4 == 0) batch.set_offset(std::to_string(given_));
    }
    return given_ < last_ || stays_open;
  }
  void commit(const Offsets& offsets) override {
    if (!offsets.of().empty()) on_commit(std::stoll(offsets.of()));
  }
  void abort() noexcept override { ++aborts; }
  void close() override { ++closes; }

 private:
  std::int64_t last_;
  std::int64_t given_ = 0;
};

/// A destination with transactions, which stores the number of its last row with the rows.
class TransactionalSink final : public Sink {
 public:
  /// May throw, or report the row, which is then left out if it returns false.
  std::function<bool(std::int64_t, const RowBatch&, ConnectorContext&)> before_row =
      [](std::int64_t, const RowBatch&, ConnectorContext&) { return true; };
  std::function<void()> before_commit = [] {};

  /// The committed numbers, such as "1 2 3".
  std::string text() const {
    const std::scoped_lock lock(mutex_);
    return joined(committed_, " ");
  }

  std::string name() const override { return "ledger"; }
  std::optional<std::uint64_t> open(ConnectorContext& context, const SinkPosition& position) override {
    context_ = &context;
    if (position.run != std::exchange(run_, position.run)) last_committed_ = position.rows;
    return last_written_ = last_committed_;
  }
  void write(const RowBatch& rows, std::uint64_t first) override {
    std::size_t index = 0;
    rows.for_each<Number>([&](const Number& row) {
      if (before_row(row.n, rows.slice(index++, 1), *context_)) written_.push_back(std::to_string(row.n));
    });
    last_written_ = first + rows.size() - 1;
  }
  std::string commit() override {
    if (!written_.empty()) before_commit();
    const std::scoped_lock lock(mutex_);
    std::ranges::move(std::exchange(written_, {}), std::back_inserter(committed_));
    last_committed_ = last_written_;
    return {};
  }
  void abort() noexcept override { written_.clear(); }

 private:
  ConnectorContext* context_ = nullptr;
  std::uint64_t run_ = 0;
  std::uint64_t last_written_ = 0;
  std::uint64_t last_committed_ = 0;
  Lines written_;
  mutable std::mutex mutex_;
  Lines committed_;
};

/// One byte for each number, in reverse order, so that nothing can be read or written before the end.
inline Format reversed_format() {
  struct Reader final : Decoder {
    void start(ByteReader& from, const std::string& /*name*/) override {
      input = &from;
      bytes.clear();
    }
    bool decode(RowBatch& batch) override {
      std::array<char, 64> buffer{};
      if (const std::optional<std::size_t> size = input->read(buffer)) {
        bytes.append(buffer.data(), *size);
        return true;
      }
      for (; !bytes.empty() && !batch.is_full(); bytes.pop_back())
        bytes.back() == '?' ? batch.reject("not a digit", "?") : batch.add(Number{bytes.back() - '0'});
      return !bytes.empty();
    }

    ByteReader* input = nullptr;
    std::string bytes;
  };
  struct Writer final : Encoder {
    void encode(const RowBatch& rows, std::string& /*out*/) override {
      rows.for_each<Number>([&](const Number& row) { bytes.insert(0, std::to_string(row.n)); });
    }
    void end(std::string& out) override { out += std::exchange(bytes, {}); }

    std::string bytes;
  };
  return {.name = "reversed",
          .framing = Format::Framing::Whole,
          .extensions = {".rev"},
          .decoder = [](const ConnectorSetup&) { return std::make_unique<Reader>(); },
          .encoder = [](const ConnectorSetup&) { return std::make_unique<Writer>(); }};
}

}  // namespace weir::testing
