#pragma once

#include <curl/curl.h>

#include <array>
#include <memory>

#include "feeds/links/link.h"

namespace holdfast::feeds {

// One libcurl transfer, which verifies certificates, follows no redirect and uses no proxy.
class Curl {
 public:
  explicit Curl(const LinkOptions& options);
  Curl(const Curl&) = delete;
  Curl& operator=(const Curl&) = delete;

  [[nodiscard]] CURL* get() const { return handle_.get(); }
  void set(CURLoption option, auto value) { curl_easy_setopt(get(), option, value); }
  template <class Value>
  [[nodiscard]] Value info(CURLINFO which) const {
    Value value{};
    curl_easy_getinfo(get(), which, &value);
    return value;
  }
  [[nodiscard]] std::string describe(CURLcode code) const {
    return error_.front() != '\0' ? error_.data() : curl_easy_strerror(code);
  }

 private:
  std::stop_token stop_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{nullptr, curl_easy_cleanup};
};

// Bytes to and from a host, with TLS if the URL is https://. Every call throws LinkError.
class Stream {
 public:
  explicit Stream(const LinkOptions& options);

  void send(std::string_view bytes);
  // At least one byte, valid until the next call.
  std::string_view receive();

 private:
  // Calls `attempt` until the socket is ready for it.
  void when_ready(short events, const auto& attempt);

  LinkOptions options_;
  Curl curl_;
  std::array<char, 65'536> received_{};
};

}  // namespace holdfast::feeds
