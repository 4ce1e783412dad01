#pragma once

#include "domain/commands.h"
#include "domain/overlay.h"

namespace holdfast {

// Made before an operator's action, it records the action afterwards, in the same transaction.
class Audit {
 public:
  Audit(Overlay& rows, AuditAction action, std::string target, std::string reason = {});

  // Empty for a command that is no operator's, or whose rule keeps its own audit.
  static std::optional<Audit> of(Overlay& rows, const Command& command);

  Ref<AuditEntry> record();

 private:
  [[nodiscard]] AuditedThing thing() const;

  Overlay* rows_;
  AuditAction action_;
  std::string target_, reason_;
  Overlay::Savepoint start_;
  AuditedThing before_;
};

}  // namespace holdfast
