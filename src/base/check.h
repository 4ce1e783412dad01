#pragma once

#include <cstdio>
#include <cstdlib>

namespace holdfast {

[[noreturn]] inline void fail_check(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "holdfast: broken invariant at %s:%d: %s\n", file, line, condition);
  std::abort();
}

}  // namespace holdfast

// A broken invariant is our bug. Stopping, in release builds too, keeps it out of the store.
#define HOLDFAST_CHECK(condition) \
  ((condition) ? void() : ::holdfast::fail_check(#condition, __FILE__, __LINE__))
