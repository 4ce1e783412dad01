#include "domain/oversight/alerts.h"

#include "domain/limits.h"
#include "domain/rules.h"

namespace holdfast {

bool raise_alert(Overlay& rows, AlertKind kind, std::string_view subject, std::string detail) {
  const std::string key = joined_id(name_of(kind), subject);
  if (rows.find<FiringAlert>(key) != nullptr) return false;
  auto alert = rows.make<Alert>();
  alert.kind = kind;
  alert.subject = subject;
  alert.detail = std::move(detail);
  rows.put(FiringAlert{key, alert.id});
  rows.emit(EventType::alert_raised, rows.put(std::move(alert)));
  return true;
}

void resolve_alert(Overlay& rows, AlertKind kind, std::string_view subject) {
  const std::string key = joined_id(name_of(kind), subject);
  const auto* firing = rows.find<FiringAlert>(key);
  if (firing == nullptr) return;
  Alert alert = *rows.find<Alert>(firing->alert);
  alert.state = AlertState::resolved;
  alert.resolved_at = rows.now();
  rows.erase<FiringAlert>(key);
  rows.emit(EventType::alert_resolved, rows.put(std::move(alert)));
}

Outcome execute(Overlay& rows, const ReportFindings& command) {
  for (const Finding& finding : command.findings) {
    const auto* record = rows.find<CheckRecord>("");
    if (record != nullptr && record->alerted_subjects.size() >= limits::findings) break;
    if (raise_alert(rows, AlertKind::discrepancy, finding.subject, finding.detail)) {
      rows.edit<CheckRecord>("").alerted_subjects.push_back(finding.subject);
    }
  }
  if (command.findings.empty()) {
    for (const std::string& subject :
         std::exchange(rows.edit<CheckRecord>("").alerted_subjects, {})) {
      resolve_alert(rows, AlertKind::discrepancy, subject);
    }
  }
  return std::monostate();
}

}  // namespace holdfast
