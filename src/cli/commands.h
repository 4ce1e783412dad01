#pragma once

// The commands that are clients of a server. Each returns its exit status, or throws.

#include <cstdint>
#include <string>

namespace holdfast::cli {

enum class Output { text, json };

int check(Output output);

// One of the two is given.
struct ExtendHoldsOptions {
  std::string until;
  int64_t seconds = 0;
};
int extend_holds(const ExtendHoldsOptions& options, Output output);

struct DemoOptions {
  int64_t units = 1'000;
  int64_t buyers = 100'000;
  int64_t connections = 128;
};
int demo(const DemoOptions& options, Output output);

}  // namespace holdfast::cli
