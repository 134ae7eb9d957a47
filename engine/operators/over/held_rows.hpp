// The rows of an Over that wait for later rows, and the frames that they wait for.
#pragma once

#include <memory>
#include <vector>

#include "operators/core/operator.hpp"

namespace weir {

/// A held row is one block of memory: a header, the values that were computed when the row arrived, and for
/// each waiting frame a Link, a status and that frame's results.
class HeldRows {
 public:
  /// A place for a frame to chain rows in.
  struct Link {
    std::byte* next;
    std::int64_t number;
  };
  /// The first column of each frame's results.
  enum class Status : std::int64_t { Waiting, Done, Failed };

  HeldRows(const plan::Node& node, Pool& pool);

  /// What to compute when a row arrives: the columns and results that the outputs read, and all that the
  /// waiting frames need.
  const std::vector<plan::Expr>& values() const { return values_; }
  const RowLayout& layout() const { return layout_; }
  const Column& column_of(const plan::Expr& value) const;
  lower::Scalar emit_value(lower::Emitter& code, ir::Address row, const plan::Expr& value) const;
  /// Emits a read of an Input or a Result.
  lower::Scalar emit_leaf(lower::Emitter& code, ir::Address row, const plan::Expression& leaf) const;

  /// The status and the results of a waiting frame.
  const RowLayout& results(std::size_t frame) const { return results_[frame]; }
  Link& link(std::size_t frame, std::byte* row) const {
    return *reinterpret_cast<Link*>(row + starts_[frame]);
  }
  Status status(std::size_t frame, const std::byte* row) const {
    return results_[frame][0].place.load<Status>(row);
  }
  void copy_results(std::size_t frame, const std::byte* from, std::byte* to) const;

  /// Holds a copy of a row that has `layout`. Its results start as those of an empty frame.
  std::byte* add(const std::byte* values);
  /// Ends the row's wait for one frame, and copies the strings of that frame's results.
  void settle(std::size_t frame, std::byte* row, Status status = Status::Done);
  /// Passes each row that waits no more to `publish`, in the order of arrival, unless it has failed. Then
  /// frees it.
  void release_settled(const std::function<void(const std::byte*)>& publish);

  void save(const StateWriter& state) const;
  /// Returns the rows, oldest first.
  std::vector<std::byte*> restore(const StateReader& state);

 private:
  struct Header {
    Header* older;
    Header* newer;
    std::uint64_t number;
    /// How many frames the row still waits for.
    std::size_t waits;
  };

  static Header& header_of(std::byte* row) { return *reinterpret_cast<Header*>(row); }
  std::byte* append();
  void forget_all();

  const plan::Over& over_;
  Pool& pool_;
  std::vector<plan::Expr> values_;
  RowLayout layout_;
  /// For each frame, where its Link is and how its results lie. A frame that does not wait has neither.
  std::vector<std::size_t> starts_;
  std::vector<RowLayout> results_;
  std::vector<std::size_t> waiting_frames_;
  /// The values and all the results.
  RowLayout whole_;
  /// The rows form a ring with this header, in the order of their arrival.
  Header ring_{&ring_, &ring_, 0, 0};
  std::uint64_t arrivals_ = 0;
  std::vector<std::byte*> settled_;
  Pool::OnClear on_clear_{pool_, [this] { forget_all(); }};
};

/// A frame whose results for a row are known only later. It writes them into the held row, and settles that.
class WaitingFrame {
 public:
  virtual ~WaitingFrame() = default;

  /// Emits code that jumps to the step's end if the row is too late for the frame.
  virtual void emit_admission(PipelineBuilder& /*pipeline*/, lower::Expressions& /*values*/) {}
  virtual void add(std::byte* row) = 0;
  virtual void on_timer(bool is_last_turn) = 0;
  /// When the frame will next settle rows before the operator's last turn, or kEndOfTime.
  virtual Nanos next_due() const { return kEndOfTime; }

  virtual void save(const StateWriter& state, const std::string& role) const = 0;
  /// `rows` are those that wait for this frame, oldest first.
  virtual void restore(const StateReader& state, const std::string& role,
                       const std::vector<std::byte*>& rows) = 0;
};

struct WaitingFrameSetup {
  Operator& owner;
  const plan::Frame& frame;
  std::size_t index;
  HeldRows& rows;
  SharedKeys& table;
};

std::unique_ptr<WaitingFrame> make_cross_section(const WaitingFrameSetup& setup);
std::unique_ptr<WaitingFrame> make_lead_frame(const WaitingFrameSetup& setup);

}  // namespace weir
