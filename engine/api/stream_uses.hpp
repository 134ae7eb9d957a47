// The streams and columns that a host program's inputs and subscriptions rely on, which a deploy must keep.
#pragma once

#include <mutex>
#include <set>

#include "plan/plan.hpp"
#include "weir/detail/members.hpp"

namespace weir::detail {

/// What one RuntimeInput or Subscription has matched.
struct StreamUse {
  enum class Kind { Input, Subscription };

  static StreamUse of(Kind kind, const plan::Plan& plan, plan::StreamId stream, MatchTarget target);

  Kind kind;
  /// The stream's path.
  std::string stream;
  /// All the stream's columns at that time.
  Schema columns;
  /// The names of the struct's members. It is empty for Rows and batches, which have all the columns.
  std::set<std::string> members = {};
};

/// The uses of one project's streams. Thread-safe.
class StreamUses {
 public:
  explicit StreamUses(std::shared_ptr<const plan::Plan> plan)
      : project_(plan->project), plan_(std::move(plan)) {}

  /// The use lasts as long as the result. Throws if it does not fit the required code, as during a deploy.
  std::shared_ptr<const StreamUse> add(StreamUse use);
  /// Throws unless every use fits `plan`. Later uses must then fit it too. None fits a null plan.
  void require(std::shared_ptr<const plan::Plan> plan);
  /// Returns to the code that still runs, after a change that has failed or was only tried.
  void reset(std::shared_ptr<const plan::Plan> plan);

 private:
  void check(const StreamUse& use, const plan::Plan* plan) const;

  std::string project_;
  std::mutex mutex_;
  std::shared_ptr<const plan::Plan> plan_;
  std::vector<std::weak_ptr<const StreamUse>> uses_;
};

}  // namespace weir::detail
