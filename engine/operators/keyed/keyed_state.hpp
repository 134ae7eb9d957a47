// One operator's state for each key, in a table that it may share with others.
#pragma once

#include "operators/pipeline/pipeline_builder.hpp"

namespace weir {

/// A key's state is a run of bytes in its record, which never moves. It is blank while the key is absent. The
/// word before it is a stamp, which says whether the key is present and, under a lifetime, when it had its
/// last row.
///
/// An idle key is not removed on time. A row that finds its stamp too old starts the key afresh, and a sweep
/// frees the others once they have been idle for at most twice the lifetime.
class KeyedState {
 public:
  struct Options {
    /// Frees what a state points to.
    std::function<void(std::byte*)> release = {};
    /// Called when a key becomes present.
    std::function<void(std::byte*)> on_start = {};
    /// A key expires when the clock passes this long after its last row. It needs `timer`.
    std::optional<Nanos> lifetime = {};
    std::optional<LazyTimer> timer = {};
    /// Whether `for_each` goes by the order in which keys became present. If so, or under a lifetime, `erase`
    /// must not be called.
    bool keeps_order = false;
  };

  KeyedState(SharedKeys& keys, const std::vector<plan::Expr>& columns, std::vector<std::byte> blank,
             KernelContext& context, Options options);
  KeyedState(const KeyedState&) = delete;
  KeyedState& operator=(const KeyedState&) = delete;

  const lower::KeyLayout& key_layout() const { return key_layout_; }
  const KeyTable& table() const { return keys_.table(); }
  std::size_t size() const { return size_; }
  const KeyWord* key_of(const std::byte* state) const {
    return reinterpret_cast<const KeyWord*>(state - offset_);
  }
  ir::Address key_of(ir::Address state) const {
    return {state.base, state.offset - static_cast<std::int64_t>(offset_)};
  }
  Slot slot_of(const std::byte* state) const { return keys_.slot_of(state - offset_); }
  std::byte* at(Slot slot) const { return keys_.record(slot) + offset_; }
  static bool is_present(const std::byte* state) { return stamp_of(state) != kAbsent; }

  /// Returns the key's state, and makes the key present.
  std::byte* start(const KeyWord* key);
  /// Under a lifetime: makes the key present, with a blank state, from the clock's time on.
  void renew(Slot slot);
  /// Under a lifetime: when the key was last renewed, or kNoTime if it is absent.
  Nanos renewed_at(Slot slot) const { return stamp_of(at(slot)); }
  void erase(std::byte* state);
  void clear();
  /// Removes the records of absent keys, if they are many. It must not be called from a kernel.
  void collect() { keys_.collect(); }

  /// Visits the state of each key that is present and has not expired.
  template <class Visit>
  void for_each(const Visit& visit) const {
    const Nanos oldest = oldest_alive();
    const auto visit_alive = [&](std::byte* state) {
      if (stamp_of(state) >= oldest) visit(state);
    };
    if (has_members()) return static_cast<void>(std::ranges::for_each(members_, visit_alive));
    table().for_each([&](Slot slot) { visit_alive(at(slot)); });
  }

  /// Emits code that finds the key's state, makes the key present and renews it. `before_start` and
  /// `after_start` emit code that runs only if the key was absent. The first may end the step.
  ir::Address emit_state(PipelineBuilder& pipeline, const RowKeyValues& key,
                         const std::function<void()>& before_start = {},
                         const std::function<void(ir::Address)>& after_start = {});
  /// Emits code that finds the key's state, and jumps to `absent` unless the key is present.
  ir::Address emit_find(PipelineBuilder& pipeline, const RowKeyValues& key, ir::Label absent) const;
  /// Emits code that finds the key's state, and leaves it blank if the key is absent.
  ir::Address emit_place(PipelineBuilder& pipeline, const RowKeyValues& key) const;
  void emit_start_if_absent(PipelineBuilder& pipeline, ir::Address state,
                            const std::function<void()>& before_start = {},
                            const std::function<void(ir::Address)>& after_start = {});
  void emit_erase_if_present(PipelineBuilder& pipeline, ir::Address state);
  void emit_renewal(PipelineBuilder& pipeline, ir::Address state) const;
  /// Emits a read of a column of the key, whose doubles are as the record has them.
  lower::Scalar emit_key_column(lower::Emitter& code, const RowKeyValues& key, std::size_t index,
                                ir::Address state) const;

  /// Called from the owner's `on_timer`.
  void sweep_if_due();

  // These do nothing without a lifetime. The keys must have been restored first.
  void save_stamps(const StateWriter& state, const std::string& role) const;
  void restore_stamps(const StateReader& state, const std::string& role);

 private:
  static constexpr Nanos kAbsent = kNoTime;
  /// The stamp of a key whose rows came before the clock started. It is idle from the clock's first value on.
  static constexpr Nanos kBeforeClock = kNoTime + 1;

  static Nanos stamp_of(const std::byte* state) { return Place{}.load<Nanos>(state - sizeof(Nanos)); }
  static void set_stamp(std::byte* state, Nanos time) { Place{}.store(state - sizeof(Nanos), time); }
  static void start_in_kernel(KeyedState* self, std::byte* state);
  static void erase_in_kernel(KeyedState* self, std::byte* state) { self->erase(state); }

  bool has_members() const { return options_.keeps_order || options_.lifetime; }
  Nanos oldest_alive() const;
  void emit_presence_test(PipelineBuilder& pipeline, ir::Address state, ir::Label absent) const;
  void make_present(std::byte* state);
  void make_blank(std::byte* state);
  void forget_all();
  void set_timer(Nanos newest) { options_.timer->set(shifted(newest, *options_.lifetime)); }

  SharedKeys& keys_;
  lower::KeyLayout key_layout_;
  std::vector<std::byte> blank_;
  KernelContext& context_;
  Options options_;
  std::size_t offset_;
  std::size_t size_ = 0;
  std::vector<std::byte*> members_;
  Pool::OnClear on_clear_{context_.pool, [this] { forget_all(); }};
};

// These emit code that copies the strings of a stored row, or frees them. For a row with none they emit
// nothing.
void emit_keep_strings(lower::Emitter& code, const RowLayout& layout, ir::Address row);
void emit_release_strings(lower::Emitter& code, const RowLayout& layout, ir::Address row);

}  // namespace weir
