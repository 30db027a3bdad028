// Debian's asmjit is a static library that reaches `stderr` as only a program can. With the linker's --wrap,
// it finds this copy within the shared library instead.

#include <cstdio>

extern "C" {
extern FILE* __real_stderr;
[[gnu::visibility("hidden")]] FILE* __wrap_stderr = __real_stderr;
}
