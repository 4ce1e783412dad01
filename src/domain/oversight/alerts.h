#pragma once

#include "domain/overlay.h"

namespace holdfast {

// One incident lasts from the first raise of a kind and a subject until they are resolved. True if
// this began one.
bool raise_alert(Overlay& rows, AlertKind kind, std::string_view subject, std::string detail);
void resolve_alert(Overlay& rows, AlertKind kind, std::string_view subject);

}  // namespace holdfast
