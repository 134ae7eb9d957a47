// Gives each of a program's registers a machine register or a place on the stack, by a linear scan.
#pragma once

#include <cstdint>
#include <vector>

#include "jit/ir.hpp"

namespace weir::ir {

/// A set of machine registers of one kind, with a bit for each.
using RegisterSet = std::uint32_t;

struct MachineRegisters {
  RegisterSet integers;
  /// The integer registers that a call preserves. It preserves no float register.
  RegisterSet preserved;
  RegisterSet floats;
};

/// A value keeps one place for its whole life, so a jump never has to move anything. A call saves the
/// registers that are in use and restores them, so a call in a cold block costs the hot code nothing.
struct Allocation {
  struct Place {
    bool is_in_register = false;
    /// The number of the machine register, or of the word on the stack.
    std::uint32_t index = 0;
  };
  struct Saved {
    RegisterSet integers = 0;
    RegisterSet floats = 0;
  };

  /// Indexed by register. Constants and the context have no place.
  std::vector<Place> places;
  /// Indexed by instruction: the registers that a Call must save.
  std::vector<Saved> saved;
  RegisterSet used_integers = 0;
  std::uint32_t stack_words = 0;
};

Allocation allocate_registers(const Program& program, const MachineRegisters& machine);

}  // namespace weir::ir
