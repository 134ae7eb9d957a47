// The interfaces through which the API's templates pass rows into and out of an embedded project or a native
// module. Not part of the API.
#pragma once

#include <span>
#include <utility>

#include "weir/detail/members.hpp"

namespace weir::detail {

class ExecutorSession;

/// Generated code that runs a pushed row, with all that follows from it.
struct InputKernel {
  static constexpr std::int64_t kDone = 0;
  static constexpr std::int64_t kNotRun = -2;

  /// `value` points to the struct itself if it is plain (Members::kIsPlain), and otherwise to its OwnRow.
  std::int64_t run(const void* value) const { return entry(context, value, nullptr, state); }

  std::int64_t (*entry)(void* context, const void* value, const void* end, void* state) noexcept =
      [](void*, const void*, const void*, void*) noexcept { return kNotRun; };
  void* context = nullptr;
  void* state = nullptr;
};

/// Writes rows into one input stream, on the project's thread.
class InputWriter {
 public:
  virtual ~InputWriter() = default;

  /// The buffer to write the next row to, or null if the writer accepts the struct's OwnRow.
  std::byte* row() const { return row_; }
  /// Null unless `row()` is. It lives as long as the writer.
  virtual const InputKernel* kernel() const { return nullptr; }
  /// Follows any status of the kernel but kDone. Returns false if the row must still be given to `take`.
  virtual bool finish(const void* /*value*/, std::int64_t /*status*/) { return false; }
  /// Runs as many of these plain structs as it can at once, and returns their number.
  virtual std::size_t take_plain(const void* /*values*/, std::size_t /*count*/, std::size_t /*size*/) {
    return 0;
  }
  virtual void take(const std::byte* row) = 0;

 protected:
  std::byte* row_ = nullptr;
};

/// A type-erased callback that writes one value to a row, so that the engine can choose where the row lies.
struct RowFiller {
  void (*write)(const RowFiller& self, std::byte* row);
  const void* members;
  const void* value;
};

template <class Struct>
RowFiller row_filler_of(const Members<Struct>& members, const Struct& value) {
  const auto write = [](const RowFiller& self, std::byte* row) {
    static_cast<const Members<Struct>*>(self.members)->write(row, *static_cast<const Struct*>(self.value));
  };
  return {write, &members, &value};
}

enum class WhenFull { Wait, Refuse };

/// Writes rows from any thread into one input of a runtime.
class ConcurrentInputWriter {
 public:
  virtual ~ConcurrentInputWriter() = default;
  /// Returns false if the queue is full and `when_full` is Refuse.
  virtual bool push(const RowFiller& filler, WhenFull when_full) = 0;
};

/// Converts rows to structs, and calls a function with them.
template <class Struct, class Function>
class StructReader {
 public:
  explicit StructReader(Function function) : function_(std::move(function)) {}

  Members<Struct>& members() { return members_; }

  /// Calls the function with the row as a struct, and returns null. If the row has a NULL that the struct
  /// cannot hold, returns that NULL's place and makes no call.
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
  /// Reused between calls, so that its strings keep their memory.
  std::conditional_t<std::same_as<Struct, Row>, std::monostate, Struct> value_{};
  Function function_;
};

/// The type-erased side of a host program's callback on a stream.
class Subscriber : public RowReceiver {
 public:
  virtual MatchTarget target() = 0;
  /// Called before the first row.
  virtual void attach_to(ExecutorSession& session, std::size_t stream) {
    session_ = &session;
    stream_ = stream;
  }

 protected:
  bool has_ended() const { return has_ended_; }
  void report_null(const Place& place, const std::byte* row);
  /// Call it from a catch block. The project rethrows the exception once the input step is done.
  void keep_exception();

 private:
  friend class ExecutorSession;

  ExecutorSession* session_ = nullptr;
  std::size_t stream_ = 0;
  bool has_ended_ = false;
};

template <class Struct, class Callback>
class TypedSubscriber final : public Subscriber {
 public:
  explicit TypedSubscriber(Callback callback) : reader_(std::move(callback)) {}

  MatchTarget target() override { return reader_.members().target(); }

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

/// Passes an input's rows to a native module.
class RowHandler {
 public:
  virtual ~RowHandler() = default;

  virtual StructShape shape() = 0;
  /// Returns what StructReader::call_with returns.
  virtual const Place* handle(const std::byte* row) = 0;
};

template <class Struct, class Handler>
class TypedRowHandler final : public RowHandler {
 public:
  explicit TypedRowHandler(Handler handler) : reader_(std::move(handler)) {}

  StructShape shape() override { return reader_.members().shape(); }
  const Place* handle(const std::byte* row) override { return reader_.call_with(row); }

 private:
  StructReader<Struct, Handler> reader_;
};

}  // namespace weir::detail
