// The two ends of an embedded project, as the templates of the API see them. Not part of the API.
#pragma once

#include <span>

#include "weir/detail/members.hpp"

namespace weir::detail {

class Host;

/// Takes rows into one input.
class Door {
 public:
  virtual ~Door() = default;

  /// Where the next row is to be written, or null if the struct's own row will do.
  std::byte* row() const { return row_; }

  void push(const std::byte* row) {
    if (filter_ == nullptr) return take(row, kNotFiltered);
    const std::array rows{row};
    const std::int64_t status = filter_(context_, rows.data(), filter_state_);
    if (status != kDropped) take(row, status);
  }

 protected:
  static constexpr std::int64_t kNotFiltered = -1;
  static constexpr std::int64_t kDropped = 1;

  virtual void take(const std::byte* row, std::int64_t status) = 0;

  std::byte* row_ = nullptr;
  /// Generated code that does all that there is to do for the rows that it drops.
  std::int64_t (*filter_)(void* context, const std::byte* const* rows, void* state) noexcept = nullptr;
  void* context_ = nullptr;
  void* filter_state_ = nullptr;
};

class Subscriber : public RowReceiver {
 public:
  virtual Shape shape() = 0;

 protected:
  bool has_ended() const { return has_ended_; }
  void report_null(const Place& place, const std::byte* row);
  /// From a catch block. The project throws it again once the input is done.
  void keep_exception();

 private:
  friend class Host;

  Host* host_ = nullptr;
  std::size_t stream_ = 0;
  bool has_ended_ = false;
};

template <class Struct, class Callback>
class TypedSubscriber final : public Subscriber {
 public:
  explicit TypedSubscriber(Callback callback) : callback_(std::move(callback)) {}

  Shape shape() override { return members_.shape(); }

  void receive(const std::byte* row) override {
    if (has_ended()) return;
    if (const Place* null = members_.read(row, value_)) return report_null(*null, row);
    try {
      callback_(static_cast<const Struct&>(value_));
    } catch (...) {
      keep_exception();
    }
  }

 private:
  Members<Struct> members_;
  /// Kept, so that its strings keep their memory.
  Struct value_{};
  Callback callback_;
};

}  // namespace weir::detail
