#pragma once

#include "domain/commands.h"
#include "domain/outcome.h"
#include "domain/policy.h"

namespace holdfast {

struct SinkOptionRule {
  std::string_view meaning;
  std::vector<SinkKind> kinds;
  std::string_view unless_given;
  int64_t most = 0;  // Of a number, which is at least 1. Zero for text.
};
const SinkOptionRule& rule_of(SinkOption option);
bool applies_to(SinkOption option, SinkKind kind);

// Empty, or zero, where it is not given and has no default.
std::string_view text_of(const SinkSettings& settings, SinkOption option);
int64_t number_of(const SinkSettings& settings, SinkOption option);

// The server's, but for what the sink sets.
Policy policy_of(const SinkSettings& settings, Policy policy);

// Changes both as the command says. For a new sink, they start blank.
MaybeRefusal apply(const SetSink& command, SinkSettings& settings, SinkSecrets& secrets);

}  // namespace holdfast
