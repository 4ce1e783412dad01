#pragma once

// What the connections to other systems share.

#include <chrono>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>

namespace holdfast::feeds {

using Instant = std::chrono::steady_clock::time_point;
inline Instant steady_now() { return std::chrono::steady_clock::now(); }

struct LinkOptions {
  std::string url;
  std::string ca_file;  // Or else the system's certificates.
  std::chrono::seconds timeout{};
  std::stop_token stop;  // Ends any wait soon, with a LinkError.
};

// The other system failed as a whole. The link must be made anew.
struct LinkError : std::runtime_error {
  enum class Kind {
    unreachable,  // Nothing was sent, so trying again soon does no harm.
    lost,         // The connection broke, perhaps only because it was idle.
    refused,      // It answered, and would not take the work.
    gone,         // It wants nothing more.
  };

  LinkError(Kind kind, std::string_view message,
            std::optional<std::chrono::seconds> retry_after = {});

  Kind kind;
  std::optional<std::chrono::seconds> retry_after;
};

// Another system's words as one short line of UTF-8.
std::string presentable(std::string_view text);

// The wait after so many failures in a row to connect.
std::chrono::milliseconds reconnect_delay(uint64_t failures);

}  // namespace holdfast::feeds
