#include "engine/batch_log.h"

#include "base/log.h"

namespace holdfast {
namespace {

// A backlog of a million must not turn into a million lines.
constexpr size_t lines_of_a_severity_max = 50;

Severity severity_of(const Compensation& compensation) {
  if (compensation.state == CompensationState::failed) return Severity::error;
  const bool is_late =
      compensation.state == CompensationState::pending && compensation.attempts > 0;
  return is_late ? Severity::warning : Severity::info;
}

}  // namespace

void log_compensations_and_alerts(const Overlay& batch) {
  std::array<size_t, enum_names<Severity>.size()> lines{};
  size_t left_out = 0;
  const auto has_room = [&](Severity severity) {
    if (lines[static_cast<size_t>(severity)]++ < lines_of_a_severity_max) return true;
    ++left_out;
    return false;
  };

  batch.for_each_written<Compensation>([&](const Compensation* old, const Compensation& now) {
    if (old != nullptr && old->state == now.state && old->attempts == now.attempts) return;
    if (!has_room(severity_of(now))) return;
    log(severity_of(now), "compensation " + std::string(name_of(now.state)),
        {{"compensation", now.id},
         {"kind", std::string(name_of(now.kind))},
         {"reference", now.reference},
         {"sku", now.sku},
         {"quantity", to_string(now.quantity)},
         {"attempt", std::to_string(now.attempts)},
         {"cause", std::string(name_of(now.cause))}});
  });
  batch.for_each_written<Alert>([&](const Alert* /*old*/, const Alert& alert) {
    const Severity severity =
        alert.state == AlertState::firing ? Severity::warning : Severity::info;
    if (!has_room(severity)) return;
    log(severity, "alert " + std::string(name_of(alert.state)),
        {{"alert", alert.id},
         {"kind", std::string(name_of(alert.kind))},
         {"subject", alert.subject},
         {"detail", alert.detail}});
  });
  if (left_out > 0) {
    log(Severity::info, "more compensations and alerts changed",
        {{"count", std::to_string(left_out)}});
  }
}

}  // namespace holdfast
