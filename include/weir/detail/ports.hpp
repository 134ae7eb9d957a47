// The ends of an embedded project and of a native module, as the templates of the API see them. Not part of
// the API.
#pragma once

#include <span>
#include <utility>

#include "weir/detail/members.hpp"

namespace weir::detail {

class ExecutorSession;
struct ConnectorKinds;

/// The sources and sinks that need no network.
const ConnectorKinds& file_connectors();

/// Generated code that does an input's first work on a row, and all of it for a row that gives no output.
struct InputKernel {
  static constexpr std::int64_t kNotRun = -1;
  static constexpr std::int64_t kHasOutput = 0;
  static constexpr std::int64_t kDropped = 1;

  /// Takes a plain struct itself, and else its own row.
  std::int64_t run(const void* value) const {
    const std::array rows{static_cast<const std::byte*>(value)};
    return entry == nullptr ? kNotRun : entry(context, rows.data(), state);
  }

  std::int64_t (*entry)(void* context, const std::byte* const* rows, void* state) noexcept = nullptr;
  void* context = nullptr;
  void* state = nullptr;
};

/// Takes rows into one input.
class InputWriter {
 public:
  virtual ~InputWriter() = default;

  /// Where the next row is to be written, or null if the struct's own row will do.
  std::byte* row() const { return row_; }
  /// Only such a door may have one.
  virtual InputKernel kernel() const { return {}; }
  /// After the kernel, unless that has dropped the row. One that has its output needs no row.
  virtual void take(const std::byte* row, std::int64_t status) = 0;

 protected:
  std::byte* row_ = nullptr;
};

/// Writes one value to a row, wherever that turns out to be.
struct Filler {
  void (*write)(const Filler& self, std::byte* row);
  const void* members;
  const void* value;
};

template <class Struct>
Filler filler_of(const Members<Struct>& members, const Struct& value) {
  const auto write = [](const Filler& self, std::byte* row) {
    static_cast<const Members<Struct>*>(self.members)->write(row, *static_cast<const Struct*>(self.value));
  };
  return {write, &members, &value};
}

enum class WhenFull { Wait, Refuse };

/// Takes rows from any thread into one input of a runtime.
class ConcurrentInputWriter {
 public:
  virtual ~ConcurrentInputWriter() = default;
  /// Gives false if there is no room and it may not wait.
  virtual bool push(const Filler& filler, WhenFull when_full) = 0;
};

/// Reads rows as structs, for a function that takes them.
template <class Struct, class Function>
class StructReader {
 public:
  explicit StructReader(Function function) : function_(std::move(function)) {}

  Members<Struct>& members() { return members_; }

  /// Gives the place of a NULL that the struct cannot hold, if there is one, and then makes no call.
  const Place* call_with(const std::byte* row) {
    if constexpr (std::same_as<Struct, Row>) {
      function_(members_.read(row));
    } else {
      if (const Place* null = members_.read(row, value_)) return null;
      function_(std::as_const(value_));
    }
    return nullptr;
  }

 private:
  Members<Struct> members_;
  /// Kept, so that its strings keep their memory.
  std::conditional_t<std::same_as<Struct, Row>, std::monostate, Struct> value_{};
  Function function_;
};

class Subscriber : public RowReceiver {
 public:
  virtual Target target() = 0;
  /// Before the first row.
  virtual void join(ExecutorSession& host, std::size_t stream) {
    host_ = &host;
    stream_ = stream;
  }

 protected:
  bool has_ended() const { return has_ended_; }
  void report_null(const Place& place, const std::byte* row);
  /// From a catch block. The project throws it again once the input is done.
  void keep_exception();

 private:
  friend class ExecutorSession;

  ExecutorSession* host_ = nullptr;
  std::size_t stream_ = 0;
  bool has_ended_ = false;
};

template <class Struct, class Callback>
class TypedSubscriber final : public Subscriber {
 public:
  explicit TypedSubscriber(Callback callback) : reader_(std::move(callback)) {}

  Target target() override { return reader_.members().target(); }

  void receive(const std::byte* row) override {
    if (has_ended()) return;
    try {
      if (const Place* null = reader_.call_with(row)) report_null(*null, row);
    } catch (...) {
      keep_exception();
    }
  }

 private:
  StructReader<Struct, Callback> reader_;
};

/// Hands a native module its rows.
class RowHandler {
 public:
  virtual ~RowHandler() = default;

  virtual Shape shape() = 0;
  /// As StructReader::call_with.
  virtual const Place* handle(const std::byte* row) = 0;
};

template <class Struct, class Handler>
class TypedRowHandler final : public RowHandler {
 public:
  explicit TypedRowHandler(Handler handler) : reader_(std::move(handler)) {}

  Shape shape() override { return reader_.members().shape(); }
  const Place* handle(const std::byte* row) override { return reader_.call_with(row); }

 private:
  StructReader<Struct, Handler> reader_;
};

}  // namespace weir::detail
