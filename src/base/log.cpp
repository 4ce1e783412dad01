#include "base/log.h"

#include <cstdio>

#include "base/json_writer.h"

namespace holdfast {

void log(Severity severity, std::string_view message, LogFields fields) {
  std::string line = json_object([&](JsonWriter& json) {
    json.field("time", system_time());
    json.field("level", severity);
    json.field("message", message);
    for (const auto& [name, text] : fields) json.field(name, text);
  });
  line += '\n';
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace holdfast
