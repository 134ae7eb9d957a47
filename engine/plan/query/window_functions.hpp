// Binds the calls that have an OVER: finds their frames, and expresses ranks, lag and lead as aggregates.
#pragma once

#include <map>

#include "plan/expressions/aggregate_typing.hpp"
#include "plan/expressions/expression_binder.hpp"
#include "plan/plan.hpp"

namespace weir::plan {

/// The window functions of one SELECT.
class WindowFunctions {
 public:
  /// `bind` binds a key of PARTITION BY or ORDER BY.
  WindowFunctions(const ExpressionBinder& constants, const ConstantEvaluator& evaluator,
                  std::function<Expr(const ast::Expression&)> bind)
      : constants_(constants), evaluator_(evaluator), bind_(std::move(bind)) {}

  /// Declares a window of the WINDOW clause.
  void declare(const ast::NamedWindow& named);
  /// Types a call that has an OVER, or a call of next_id().
  Expr typed_call(AggregateUse use);

  /// The frames so far, whose `aggregates` are still empty.
  const std::vector<Frame>& frames() const { return frames_; }

 private:
  ast::Window resolved(const ast::Window& window) const;
  /// A frame from the partition's start to the current row.
  Frame partition_of(const ast::Window& window);
  std::size_t index_of(Frame frame);

  Expr aggregate_call(AggregateUse use, const ast::Window& window);
  Expr neighbour_call(const AggregateUse& use, const Frame& partition);
  Expr rank_call(const AggregateUse& use, const Frame& partition);

  /// Calls the aggregate of that name over the frame.
  Expr over(const Frame& frame, const std::string& name, const Location& where,
            std::vector<Expr> arguments = {});
  /// Calls lag or lead, whose `rows` may be 0.
  Expr neighbour(Frame partition, const std::string& name, const Expr& value, std::int64_t rows,
                 const Location& where, const Expr& otherwise = {});
  Expr earlier_value(const Frame& partition, const Expr& value, std::int64_t rows, const Location& where);

  const ExpressionBinder& constants_;
  const ConstantEvaluator& evaluator_;
  std::function<Expr(const ast::Expression&)> bind_;
  std::map<std::string, ast::Window> windows_;
  std::vector<Frame> frames_;
};

}  // namespace weir::plan
