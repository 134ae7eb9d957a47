// Assertions of the engine's own invariants. Bad input is never checked with these: it causes an Error.
#pragma once

namespace weir {

/// Prints the broken invariant and aborts. Continuing could write wrong rows, while a restart recovers from
/// the journal.
[[noreturn]] void fail_assertion(const char* condition, const char* invariant, const char* file, int line);

#ifdef WEIR_DEBUG_ASSERTIONS
constexpr bool kHasDebugAssertions = true;
#else
constexpr bool kHasDebugAssertions = false;
#endif

}  // namespace weir

/// Checked in every build, so it is for cheap conditions that are not tested for each row.
#define WEIR_ASSERT(condition, invariant) \
  (static_cast<bool>(condition) ? void() : ::weir::fail_assertion(#condition, invariant, __FILE__, __LINE__))

/// Checked only in the sanitizer and fuzz builds. The condition is compiled in all of them.
#define WEIR_DEBUG_ASSERT(condition, invariant) \
  (::weir::kHasDebugAssertions ? WEIR_ASSERT(condition, invariant) : void())
