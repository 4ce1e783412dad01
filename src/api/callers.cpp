#include "api/callers.h"

#include <absl/strings/match.h>

#include "api/keys.h"

namespace holdfast::api {

std::optional<Identity> Callers::identify(std::string_view authorization) {
  // Hashing costs a fifth of an order, and nearly every request has the header of the one before.
  thread_local struct {
    uint64_t edition = 0;
    std::string header;
    std::optional<Holder> holder;
  } last;
  if (last.edition != edition_ || !same_secret(authorization, last.header)) {
    constexpr std::string_view scheme = "bearer ";
    if (!absl::StartsWithIgnoreCase({authorization.data(), authorization.size()},
                                    {scheme.data(), scheme.size()}))
      return std::nullopt;
    std::string_view key = authorization.substr(scheme.size());
    key.remove_prefix(std::min(key.size(), key.find_first_not_of(' ')));
    const std::string digest = digest_of_key(key);
    const std::lock_guard lock(mutex_);
    // The time that this takes tells of a digest, which gives away nothing of the key.
    const auto found = by_digest_.find(digest);
    last = {edition_, std::string(authorization),
            found != by_digest_.end() ? std::optional(found->second) : std::nullopt};
  }
  if (!last.holder || (last.holder->until && *last.holder->until <= system_time()))
    return std::nullopt;
  return last.holder->identity;
}

void Callers::adopt(const Keyring& ring, std::optional<uint64_t> in_place_of) {
  static std::atomic<uint64_t> editions = 0;
  const std::lock_guard lock(mutex_);
  if (in_place_of && in_place_of != changes_) return;
  by_digest_ = {{admin_key_digest_, {{"admin", Role::admin}}}};
  for (const Key& key : ring.keys) {
    if (key.revoked_at) continue;
    const Identity identity{*names_.insert(key.id).first, key.role};
    by_digest_[key.digest] = {identity};
    if (key.previous_ends_at) by_digest_[key.previous_digest] = {identity, key.previous_ends_at};
  }
  changes_ = ring.changes;
  edition_ = ++editions;
}

void Callers::note_head(const Head& head) {
  const uint64_t known = changes_;
  if (std::cmp_equal(head.gauge(Gauge::key_changes), known) || is_asking_.exchange(true)) return;
  auto job = std::make_unique<Job>(Job{.steps = {{ShowKeys()}}, .caller = system_caller});
  job->done = [this, known](std::unique_ptr<Job> done) {
    if (!done->outcomes.empty())
      adopt(*std::get<Ref<Keyring>>(done->outcomes.front().reply), known);
    is_asking_ = false;
  };
  engine_.submit(std::move(job));
  engine_.wake();
}

}  // namespace holdfast::api
