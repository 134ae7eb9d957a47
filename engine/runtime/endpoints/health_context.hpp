// The ConnectorContext that passes a connector's reports to its Health.
#pragma once

#include <functional>

#include "base/health/health.hpp"
#include "weir/connector.hpp"

namespace weir {

class HealthContext final : public ConnectorContext {
 public:
  using RowErrorHandler = std::function<void(const RowBatch& rows, std::string_view message)>;

  /// Set for a sink that has a driver.
  RowErrorHandler on_row_errors;
  std::function<void(std::uint64_t rows, std::string_view offset)> on_position;
  Timestamp deadline = Timestamp::max();

  HealthContext(std::shared_ptr<Health> health, std::stop_token stop)
      : health_(std::move(health)), stop_(std::move(stop)) {}
  /// For a connector that is used outside a runtime, and so only logs.
  HealthContext(const Connector& connector, Log& log)
      : health_(std::make_shared<Health>(
            ConnectorStatus{.project = {}, .stream = {}, .peer = connector.name()}, log)) {}

  Health& health() const { return *health_; }

  void report_gap(std::uint64_t rows, std::string_view what) override { health_->report_gap(rows, what); }
  void count_unmatched(std::uint64_t messages) override { health_->count_unmatched(messages); }
  void report_failure(std::string_view reason) override { health_->report_failure(reason); }
  void report_recovery() override { health_->report_running(); }
  /// Without a handler, the rows count as a gap.
  void report_row_errors(const RowBatch& rows, std::string_view message) override {
    on_row_errors ? on_row_errors(rows, message) : report_gap(rows.size(), message);
  }
  void store_position(std::uint64_t rows, std::string_view offset) override {
    if (on_position) on_position(rows, offset);
  }
  Timestamp write_deadline() const override { return deadline; }
  void log(LogLevel level, std::string_view message) override {
    using enum Log::Level;
    health_->log(level == LogLevel::Info ? Info : level == LogLevel::Warning ? Warning : Error, message);
  }
  std::stop_token stop_token() const override { return stop_; }

 private:
  std::shared_ptr<Health> health_;
  std::stop_token stop_;
};

}  // namespace weir
