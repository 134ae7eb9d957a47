// The pass that prefetches the parts of a key's record.

#include <map>
#include <set>
#include <utility>

#include "jit/passes.hpp"

namespace weir::ir {

namespace {

constexpr std::int64_t kCacheLine = 64;
// The processor runs this far ahead of a cache miss by itself.
constexpr std::size_t kNearInstructions = 48;

using Offsets = std::set<std::int64_t>;

/// What hot code uses of one record.
struct RecordUse {
  /// How many hot instructions come before the record's mark.
  std::size_t marked_at;
  Offsets fields = {};
  /// For the offset of each pointer in the record, the offsets that are used through it.
  std::map<std::int64_t, Offsets> targets = {};
};

/// A register that holds a record's address, or a pointer that was loaded from that record.
struct Origin {
  std::size_t record;
  std::optional<std::int64_t> pointer = {};
};

std::vector<RecordUse> record_uses(const Program& program) {
  std::vector<RecordUse> uses;
  std::vector<std::optional<Origin>> origins(program.registers.size());
  std::size_t position = 0;
  for (const Instruction& in : program.instructions) {
    if (in.op == Op::MarkRecord) {
      origins[in.operands[0]] = {uses.size()};
      uses.push_back({position});
    }
    const std::optional<Origin> origin = origins[in.operands[0]];
    position += in.cold_depth == 0 ? 1 : 0;
    if (!origin || in.cold_depth != 0) continue;
    if (in.op == Op::Move) origins[in.result] = origin;
    if (in.op != Op::Load && in.op != Op::Store) continue;
    RecordUse& use = uses[origin->record];
    if (in.op == Op::Load && in.width == Width::I64 && !origin->pointer)
      origins[in.result] = {origin->record, in.immediate};
    if (position - use.marked_at > kNearInstructions)
      (origin->pointer ? use.targets[*origin->pointer] : use.fields).insert(in.immediate);
  }
  return uses;
}

// The base may lie anywhere in a cache line, so an offset is covered only if it lies between two prefetches
// that are at most a line apart.
void add_prefetches(Program& program, std::uint32_t base, const Offsets& offsets) {
  for (auto at = offsets.begin(); at != offsets.end();) {
    program.instructions.push_back(
        {.op = Op::Prefetch, .operands = {base}, .operand_count = 1, .immediate = *at});
    const auto furthest = std::prev(offsets.upper_bound(*at + kCacheLine));
    at = furthest == at ? std::next(at) : furthest;
  }
}

}  // namespace

void prefetch_records(Program& program) {
  const std::vector<RecordUse> uses = record_uses(program);
  if (uses.empty()) return;
  auto use = uses.begin();
  for (const Instruction& in : std::exchange(program.instructions, {})) {
    if (in.op != Op::MarkRecord) {
      program.instructions.push_back(in);
      continue;
    }
    add_prefetches(program, in.operands[0], use->fields);
    for (const auto& [offset, fields] : use++->targets) {
      const auto pointer = static_cast<std::uint32_t>(program.registers.size());
      program.registers.emplace_back();
      program.instructions.push_back({.op = Op::Load,
                                      .result = pointer,
                                      .operands = in.operands,
                                      .operand_count = 1,
                                      .immediate = offset});
      add_prefetches(program, pointer, fields);
    }
  }
}

}  // namespace weir::ir
