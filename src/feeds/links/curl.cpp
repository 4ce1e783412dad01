#include "feeds/links/curl.h"

#include <poll.h>

#include "base/check.h"

namespace holdfast::feeds {
namespace {

int asks_to_stop(void* stop, curl_off_t /*to_get*/, curl_off_t /*got*/, curl_off_t /*to_send*/,
                 curl_off_t /*sent*/) {
  return static_cast<std::stop_token*>(stop)->stop_requested() ? 1 : 0;
}

}  // namespace

Curl::Curl(const LinkOptions& options) : stop_(options.stop) {
  [[maybe_unused]] static const CURLcode once = curl_global_init(CURL_GLOBAL_DEFAULT);
  handle_.reset(curl_easy_init());
  HOLDFAST_CHECK(handle_ != nullptr);
  set(CURLOPT_URL, options.url.c_str());
  set(CURLOPT_ERRORBUFFER, error_.data());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_PROXY, "");
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_TIMEOUT, options.timeout.count());
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, asks_to_stop);
  set(CURLOPT_XFERINFODATA, &stop_);
  if (options.ca_file.empty()) return;
  set(CURLOPT_CAINFO, options.ca_file.c_str());
  set(CURLOPT_CAPATH, nullptr);
}

Stream::Stream(const LinkOptions& options) : options_(options), curl_(options) {
  curl_.set(CURLOPT_CONNECT_ONLY, 1L);
  curl_.set(CURLOPT_SSL_ENABLE_ALPN, 0L);
  if (const CURLcode code = curl_easy_perform(curl_.get()))
    throw LinkError(LinkError::Kind::unreachable, curl_.describe(code));
}

void Stream::when_ready(short events, const auto& attempt) {
  const Instant deadline = steady_now() + options_.timeout;
  for (CURLcode code = attempt(); code != CURLE_OK; code = attempt()) {
    if (code != CURLE_AGAIN) throw LinkError(LinkError::Kind::lost, curl_.describe(code));
    if (steady_now() > deadline || options_.stop.stop_requested())
      throw LinkError(LinkError::Kind::lost, "The server did not answer in time.");
    pollfd wanted{curl_.info<curl_socket_t>(CURLINFO_ACTIVESOCKET), events, 0};
    poll(&wanted, 1, /*milliseconds=*/100);
  }
}

void Stream::send(std::string_view bytes) {
  for (size_t sent = 0; !bytes.empty(); bytes.remove_prefix(sent))
    when_ready(POLLOUT,
               [&] { return curl_easy_send(curl_.get(), bytes.data(), bytes.size(), &sent); });
}

std::string_view Stream::receive() {
  size_t size = 0;
  when_ready(POLLIN, [&] {
    return curl_easy_recv(curl_.get(), received_.data(), received_.size(), &size);
  });
  if (size == 0) throw LinkError(LinkError::Kind::lost, "The server closed the connection.");
  return {received_.data(), size};
}

}  // namespace holdfast::feeds
