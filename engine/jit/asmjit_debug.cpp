// Replaces three debug functions of asmjit, so that Weir can be linked into a shared object.
//
// Debian's asmjit is a static library that was not compiled for shared objects. Only its definitions of these
// three prevent linking it into one, as they refer to `stderr`. With ours present, the linker leaves them
// out.
#ifdef __x86_64__

#include <array>
#include <cstdio>
#include <cstdlib>

#include <asmjit/core.h>
#include <fmt/core.h>

const char* asmjit::DebugUtils::errorAsString(Error err) noexcept {
  static thread_local std::array<char, 32> text;
  *fmt::format_to(text.data(), "asmjit's error {}", err) = '\0';
  return text.data();
}

void asmjit::DebugUtils::debugOutput(const char* str) noexcept { static_cast<void>(std::fputs(str, stderr)); }

void asmjit::DebugUtils::assertionFailed(const char* file, int line, const char* msg) noexcept {
  static_cast<void>(std::fprintf(stderr, "asmjit: %s:%d: %s\n", file, line, msg));
  std::abort();
}

#endif
