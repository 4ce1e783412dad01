#include "feeds/links/poster.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <deque>
#include <utility>

#include "feeds/links/curl.h"
#include "feeds/links/url.h"

namespace holdfast::feeds {
namespace {

size_t keep_the_start(char* bytes, size_t /*one*/, size_t size, void* target) {
  constexpr size_t bytes_max = 512;
  auto& answer = *static_cast<std::string*>(target);
  answer.append(bytes, std::min(size, bytes_max - answer.size()));
  return size;
}

// Their first bytes, since a page may escape the rest. Those of a short value would match anything.
std::vector<std::string> starts_of_secrets(const Url& url) {
  constexpr size_t bytes = 6;
  constexpr size_t token_bytes_min = 10;
  std::vector<std::string> starts = {url.password.substr(0, bytes), url.query.substr(0, bytes)};
  for (const absl::string_view parameter : absl::StrSplit(url.query, '&')) {
    const absl::string_view value = parameter.substr(parameter.find('=') + 1);
    if (value.size() >= bytes) starts.emplace_back(value.substr(0, bytes));
  }
  for (const absl::string_view segment : absl::StrSplit(url.path, '/')) {
    if (segment.size() >= token_bytes_min) starts.emplace_back(segment.substr(0, token_bytes_min));
  }
  std::erase(starts, "");
  return starts;
}

class Transfer {
 public:
  explicit Transfer(const LinkOptions& options) : curl_(options) {
    curl_.set(CURLOPT_PRIVATE, this);
    curl_.set(CURLOPT_USERAGENT, "Holdfast");
    curl_.set(CURLOPT_WRITEFUNCTION, keep_the_start);
    curl_.set(CURLOPT_WRITEDATA, &answer_);
    curl_.set(CURLOPT_UPLOAD_BUFFERSIZE, 1L << 18);
  }

  CURL* prepare(Post post) {
    post_ = std::move(post);
    answer_.clear();
    curl_slist* headers = curl_slist_append(nullptr, "Expect:");
    for (const std::string& header : post_.headers)
      headers = curl_slist_append(headers, header.c_str());
    headers_.reset(headers);
    curl_.set(CURLOPT_HTTPHEADER, headers);
    curl_.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(post_.body.size()));
    curl_.set(CURLOPT_POSTFIELDS, post_.body.data());
    return curl_.get();
  }

  PostResult finish(CURLcode code) {
    post_.body = {};
    PostResult result{.tag = post_.tag,
                      .was_sent = curl_.info<long>(CURLINFO_REQUEST_SIZE) > 0,

                      .timed_out = code == CURLE_OPERATION_TIMEDOUT,
                      .text = code == CURLE_OK ? answer_ : curl_.describe(code)};
    if (code == CURLE_OK) result.status = curl_.info<long>(CURLINFO_RESPONSE_CODE);
    if (const auto seconds = curl_.info<curl_off_t>(CURLINFO_RETRY_AFTER); seconds > 0)
      result.retry_after = std::chrono::seconds(std::min<curl_off_t>(seconds, 3'600));
    return result;
  }

 private:
  Post post_;
  std::string answer_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  Curl curl_;
};

}  // namespace

std::string PostResult::problem() const {
  if (status == 0) return presentable(text);
  return presentable(fmt::format("HTTP {}{} {}", status, text.empty() ? "" : ":", text));
}

LinkError PostResult::as_error() const {
  using enum LinkError::Kind;
  return {status != 0 ? refused : (was_sent ? lost : unreachable), problem(), retry_after};
}

struct Poster::State {
  std::deque<Transfer> transfers;
  std::vector<Transfer*> idle;
  std::vector<std::string> secret_starts;
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi{nullptr, curl_multi_cleanup};
};

Poster::Poster(const LinkOptions& options, size_t connections, std::string_view given_url)
    : state_(std::make_unique<State>()) {
  state_->secret_starts = starts_of_secrets(http_url(given_url));
  while (state_->idle.size() < connections)
    state_->idle.push_back(&state_->transfers.emplace_back(options));
  state_->multi.reset(curl_multi_init());
  curl_multi_setopt(state_->multi.get(), CURLMOPT_MAXCONNECTS, static_cast<long>(connections));
}

Poster::~Poster() = default;

bool Poster::has_room() const { return !state_->idle.empty(); }

void Poster::start(Post post) {
  curl_multi_add_handle(state_->multi.get(), state_->idle.back()->prepare(std::move(post)));
  state_->idle.pop_back();
}

std::vector<PostResult> Poster::advance(std::chrono::milliseconds wait_max) {
  CURLM* const multi = state_->multi.get();
  curl_multi_poll(multi, nullptr, 0, static_cast<int>(wait_max.count()), nullptr);
  int count = 0;
  curl_multi_perform(multi, &count);
  std::vector<PostResult> results;
  while (const CURLMsg* ended = curl_multi_info_read(multi, &count)) {
    void* transfer = nullptr;
    curl_easy_getinfo(ended->easy_handle, CURLINFO_PRIVATE, &transfer);
    state_->idle.push_back(static_cast<Transfer*>(transfer));
    PostResult& result = results.emplace_back(state_->idle.back()->finish(ended->data.result));
    curl_multi_remove_handle(multi, ended->easy_handle);
    for (const std::string& start : state_->secret_starts) {
      const size_t found = result.succeeded() ? std::string::npos : result.text.find(start);
      if (found != std::string::npos) result.text.replace(found, std::string::npos, "...");
    }
  }
  return results;
}

PostResult Poster::post(Post post) {
  start(std::move(post));
  std::vector<PostResult> results;
  while (results.empty()) results = advance(std::chrono::milliseconds(100));
  return std::move(results.front());
}

}  // namespace holdfast::feeds
