// A batch of rows of one stream: what a source fills, a sink writes, and a host can push or receive.
#pragma once

#include <concepts>
#include <functional>
#include <limits>
#include <optional>
#include <typeindex>

#include "weir/detail/ports.hpp"
#include "weir/row.hpp"
#include "weir/schema.hpp"

namespace weir {
namespace detail {
struct BatchState;
}

/// A handle to rows: its copies and slices share them. It belongs to one thread at a time. A batch that Weir
/// passes to a function is valid only during that call. Structs and Rows match the columns as in Project, and
/// a mismatch throws weir::Error.
class RowBatch {
 public:
  const Schema& schema() const;
  std::size_t size() const;
  bool empty() const { return size() == 0; }

  /// Calls `callback` with each row. Views, and a Row that is not copied, are valid only during the call.
  /// Throws for a NULL that the struct cannot hold.
  template <class Struct = Row, std::invocable<const Struct&> Callback>
  void for_each(Callback callback) const {
    // The callback may read this batch too, and must not replace or reuse these members meanwhile.
    const std::shared_ptr<void> in_use = members_for<Struct>(Use::Read);
    auto& members = *static_cast<detail::Members<Struct>*>(in_use.get());
    std::conditional_t<std::same_as<Struct, Row>, std::monostate, Struct> value{};
    std::size_t cursor = 0;
    while (const std::byte* row = next_row(cursor)) {
      if constexpr (std::same_as<Struct, Row>) {
        callback(members.read(row));
      } else {
        if (const detail::Place* null = members.read(row, value)) refuse_null(members.shape(), *null);
        callback(std::as_const(value));
      }
    }
  }

  /// Up to `count` rows, from the row at `first` on. A slice is only for reading.
  RowBatch slice(std::size_t first, std::size_t count) const;

  /// Copies a row into the batch. A row that breaks a constraint goes to the stream's REJECT when it runs.
  template <class Struct>
  void add(const Struct& value) {
    const auto& members = *static_cast<detail::Members<Struct>*>(members_for<Struct>(Use::Write).get());
    add_row(detail::row_filler_of(members, value));
  }
  /// Adds input that could not be read, which goes to the stream's REJECT with this message.
  void reject(std::string_view message, std::string_view raw);
  /// A row to fill and add, with each column's DEFAULT, else NULL.
  Row new_row() const;
  /// Whether a source or a decoder should stop adding. A full batch still takes more rows.
  bool is_full() const;
  void clear();

  // The remaining functions are for sources; see Source.

  /// Says that a source which is opened at `offset` gives exactly the rows that are added from here on.
  void set_offset(std::string_view offset);
  /// Says that the next rows are those after `offset` in the named part of the source, such as one of its
  /// files. Later offsets are that part's. The runtime drops the rows that the project has already had after
  /// this very offset, or else, if it is given, that many `repeats`.
  void start_part(std::string_view part, std::string_view offset, std::optional<std::uint64_t> repeats = {});
  /// Promises that no later row has an earlier time, so that a quiet source holds up no other.
  void set_watermark(Timestamp time);

 private:
  friend struct detail::BatchState;
  enum class Use { Read, Write };

  explicit RowBatch(std::shared_ptr<detail::BatchState> state) : state_(std::move(state)) {}

  /// Returns the struct's Members, matched to the columns.
  template <class Struct>
  const std::shared_ptr<void>& members_for(Use use) const {
    if (const std::shared_ptr<void>* known = matched_members(typeid(Struct), use)) return *known;
    const auto members = std::make_shared<detail::Members<Struct>>();
    return match(typeid(Struct), use, members->target(), members);
  }

  /// Returns the Members that were last matched for this use, if they are of that type and idle. Otherwise
  /// null.
  const std::shared_ptr<void>* matched_members(std::type_index type, Use use) const;
  const std::shared_ptr<void>& match(std::type_index type, Use use, detail::MatchTarget target,
                                     std::shared_ptr<void> members) const;
  const std::byte* next_row(std::size_t& cursor) const;
  [[noreturn]] static void refuse_null(detail::StructShape shape, const detail::Place& place);
  void add_row(const detail::RowFiller& filler);

  std::shared_ptr<detail::BatchState> state_;
  std::size_t first_ = 0;
  std::size_t count_ = std::numeric_limits<std::size_t>::max();
};

/// Receives the rows of a stream, some at a time and never none.
using BatchCallback = std::function<void(const RowBatch&)>;

namespace detail {
/// Throws if the batch has entries that only a source may add.
void check_is_pushable(const RowBatch& rows);
}  // namespace detail

}  // namespace weir
