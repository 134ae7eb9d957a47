// The API for modules that are written in C++.
//
// A module's class has
//
//   static constexpr std::string_view kDeclarations = "CREATE PARAMETER ...; CREATE INPUT STREAM ...;";
//   explicit TheClass(weir::ModuleContext& context);
//
// and is given a name by Registry::add_module. Each LOAD MODULE makes one object, which lives as long as its
// project and is called by one thread at a time. For results to be repeatable it must depend only on its
// rows, parameters and timers, and never call its project. What a handler throws is a row error, so it should
// check a row before it changes anything.
#pragma once

#include <functional>

#include "weir/detail/ports.hpp"

namespace weir {
namespace detail {

/// Writes the rows of a native module. If they are not read, `take` ignores its row.
class OutputWriter : public InputWriter {
 public:
  bool is_read() const { return is_read_; }

 protected:
  bool is_read_ = true;
};

}  // namespace detail

/// Writes to one stream of a module. It may be used only while one of the module's handlers is running.
template <class Struct>
class ModuleOutput {
 public:
  /// Copies the row. The stream's readers run after the handler has returned.
  void emit(const Struct& value) const {
    // A list may be too large, and that error must not depend on who subscribes.
    if (writer_->is_read() || !detail::Members<Struct>::kIsFlat) members_.write(writer_->row(), value);
    writer_->take(writer_->row());
  }

  /// Like `emit(make())`, but if nothing reads the stream, it only counts the row and does not call `make`.
  /// So `make` must not fail, or change anything that the module's results depend on.
  template <std::invocable Make>
  void emit_from(const Make& make) const {
    if (writer_->is_read()) members_.write(writer_->row(), make());
    writer_->take(writer_->row());
  }

 private:
  friend class ModuleContext;
  ModuleOutput() = default;

  detail::Members<Struct> members_;
  detail::OutputWriter* writer_ = nullptr;
};

/// What becomes of a timer that is not yet due at the end of input.
enum class AtEnd {
  /// The timer is counted but never fires, as suits a timeout.
  Drop,
  /// The clock advances to the timer and fires it, as for the end of a window.
  Fire,
};

/// A module's link to its project. It outlives the module, which may keep a reference. Structs match their
/// streams as in Project, and a mistake throws weir::Error.
class ModuleContext {
 public:
  /// Returns a parameter's value. `T` is the type that a struct's member would have. A view lasts as long as
  /// the module.
  template <class T>
  T parameter(std::string_view name) {
    detail::SingleValue<T> single;
    T value{};
    if (single.read(match_parameter(name, single.shape()), value) != nullptr) refuse_null_parameter(name);
    return value;
  }

  // Call `on_row`, `output`, `on_timer` and `state` only in the module's constructor.

  /// Every input needs a handler, unless the module's own SQL reads it. Views are valid during the call.
  template <class Struct, std::invocable<const Struct&> Handler>
  void on_row(std::string_view input, Handler handler) {
    add_input(input, std::make_unique<detail::TypedRowHandler<Struct, Handler>>(std::move(handler)));
  }

  /// Opens an output, which may be any stream that is declared with columns and no query.
  template <class Struct>
  ModuleOutput<Struct> output(std::string_view stream) {
    ModuleOutput<Struct> output;
    output.writer_ = &add_output(stream, output.members_.shape());
    return output;
  }

  /// Sets the handler of all the module's timers. It receives the timer's id.
  virtual void on_timer(std::function<void(std::int64_t id)> handler) = 0;

  /// Declares a part of the saved state, as rows. `save` emits them all. In a new module, `restore` receives
  /// each of them, in the same order.
  template <class Struct, std::invocable<const ModuleOutput<Struct>&> Save,
            std::invocable<const Struct&> Restore>
  void state(std::string_view name, Save save, Restore restore) {
    const std::shared_ptr<ModuleOutput<Struct>> rows(new ModuleOutput<Struct>);
    rows->writer_ = &add_state(
        name, rows->members_.shape(),
        [rows, save = std::move(save)]() mutable { save(std::as_const(*rows)); },
        std::make_unique<detail::TypedRowHandler<Struct, Restore>>(std::move(restore)));
  }

  /// The project's clock. Throws if the project has not been given a time yet.
  virtual Timestamp now() const = 0;

  /// The timer fires once the clock has passed `due`, with `now()` at `due`; timers with the same time fire
  /// in the order of their ids. Setting an id again moves its timer. Weir saves and restores timers.
  void set_timer(std::int64_t id, Timestamp due, AtEnd at_end = AtEnd::Drop) { add_timer(id, due, at_end); }
  /// Does nothing if no timer has that id.
  virtual void cancel_timer(std::int64_t id) = 0;

 protected:
  ~ModuleContext() = default;

 private:
  virtual const std::byte* match_parameter(std::string_view name, detail::StructShape shape) = 0;
  virtual void refuse_null_parameter(std::string_view name) const = 0;
  virtual void add_input(std::string_view name, std::unique_ptr<detail::RowHandler> handler) = 0;
  virtual detail::OutputWriter& add_output(std::string_view name, detail::StructShape shape) = 0;
  virtual detail::OutputWriter& add_state(std::string_view name, detail::StructShape shape,
                                          std::function<void()> save,
                                          std::unique_ptr<detail::RowHandler> restore) = 0;
  virtual void add_timer(std::int64_t id, Timestamp due, AtEnd at_end) = 0;
};

}  // namespace weir
