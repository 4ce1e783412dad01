#include "feeds/links/poster.h"

#include <fmt/core.h>

#include <deque>
#include <utility>

#include "feeds/links/curl.h"

namespace holdfast::feeds {
namespace {

size_t keep_the_start(char* bytes, size_t /*one*/, size_t size, void* target) {
  constexpr size_t bytes_max = 512;
  auto& answer = *static_cast<std::string*>(target);
  answer.append(bytes, std::min(size, bytes_max - answer.size()));
  return size;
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
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi{nullptr, curl_multi_cleanup};
};

Poster::Poster(const LinkOptions& options, size_t connections) : state_(std::make_unique<State>()) {
  while (state_->idle.size() < connections)
    state_->idle.push_back(&state_->transfers.emplace_back(options));
  state_->multi.reset(curl_multi_init());
  curl_multi_setopt(state_->multi.get(), CURLMOPT_MAXCONNECTS, static_cast<long>(connections));
}

Poster::~Poster() = default;

void Poster::run(const std::function<std::optional<Post>()>& next,
                 const std::function<void(PostResult)>& on_result) {
  CURLM* const multi = state_->multi.get();
  std::vector<Transfer*>& idle = state_->idle;
  while (true) {
    for (std::optional<Post> post; !idle.empty() && (post = next()); idle.pop_back())
      curl_multi_add_handle(multi, idle.back()->prepare(std::move(*post)));
    const size_t idle_before = idle.size();
    if (idle_before == state_->transfers.size()) return;
    int count = 0;
    curl_multi_perform(multi, &count);
    while (const CURLMsg* ended = curl_multi_info_read(multi, &count)) {
      void* transfer = nullptr;
      curl_easy_getinfo(ended->easy_handle, CURLINFO_PRIVATE, &transfer);
      PostResult result =
          idle.emplace_back(static_cast<Transfer*>(transfer))->finish(ended->data.result);
      curl_multi_remove_handle(multi, ended->easy_handle);
      on_result(std::move(result));
    }
    if (idle.size() == idle_before) curl_multi_poll(multi, nullptr, 0, /*timeout_ms=*/100, nullptr);
  }
}

PostResult Poster::post(Post post) {
  std::optional<Post> left = std::move(post);
  PostResult answer;
  run([&] { return std::exchange(left, std::nullopt); },
      [&](PostResult result) { answer = std::move(result); });
  return answer;
}

}  // namespace holdfast::feeds
