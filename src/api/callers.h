#pragma once

#include <map>
#include <set>

#include "engine/engine.h"

namespace holdfast::api {

struct Identity {
  std::string_view name;  // It lasts as long as the node.
  Role role{};
};

// Knows whose each key is, from a copy of the keyring that follows the store's.
class Callers {
 public:
  Callers(Engine& engine, std::string admin_key_digest)
      : engine_(engine), admin_key_digest_(std::move(admin_key_digest)) {
    adopt({});
  }

  // Any thread may call these. It is empty unless the header carries a key that works now.
  std::optional<Identity> identify(std::string_view authorization);
  // A copy that was slow to come must not replace a later one, so it says which it is in place of.
  void adopt(const Keyring& ring, std::optional<uint64_t> in_place_of = {});

  // On the engine's thread. It asks for the keyring if another node has changed it.
  void note_head(const Head& head);

 private:
  struct Holder {
    Identity identity;
    std::optional<Time> until{};
  };

  Engine& engine_;
  const std::string admin_key_digest_;
  std::atomic<bool> is_asking_ = false;
  std::atomic<uint64_t> changes_ = 0;
  std::atomic<uint64_t> edition_ = 0;  // Unlike any other in the process.

  std::mutex mutex_;
  std::set<std::string> names_;
  std::map<std::string, Holder> by_digest_;
};

}  // namespace holdfast::api
