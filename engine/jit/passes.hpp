// The optimizer's passes over a kernel. A pipeline is one kernel, so they work across statements and modules.
#pragma once

#include "jit/ir.hpp"

namespace weir::ir {

/// Folds constants and the branches that they decide, and computes equal expressions once. A test that has
/// been passed is not made again, and a value that has just been stored is not loaded again.
void fold_and_share(Program& program);

/// Removes what nothing reads, such as the columns that no later statement uses.
void remove_dead_code(Program& program);

/// Replaces each Builder::mark_record with prefetches of what the kernel will use of that record much later,
/// and of what it will reach through the record's pointers. The cache misses then overlap.
void prefetch_records(Program& program);

/// For each register, whether it carries a value from one iteration of a loop to the next.
std::vector<bool> carried_registers(const Program& program);

}  // namespace weir::ir
