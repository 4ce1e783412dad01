#pragma once

// Another system's orders or returns, with a row for each line, as requests to /v1/legacy.

#include "base/reflect.h"
#include "files/sheet.h"

namespace holdfast::files {

BOOST_DEFINE_ENUM_CLASS(LegacyKind, orders, returns)

struct LegacyRequest {
  size_t row = 0;  // Its first.
  std::string id, body;
};

// `utc_offset`, such as +08:00, is for times that have none. Throws SheetError.
void read_legacy_rows(Sheet sheet, LegacyKind kind, const std::string& utc_offset,
                      const std::function<void(const LegacyRequest&)>& visit);

}  // namespace holdfast::files
