#include "domain/oversight/keys.h"

#include <fmt/core.h>

#include <algorithm>

#include "domain/limits.h"
#include "domain/rules.h"

namespace holdfast {
namespace {

Ref<ShownKey> shown(const Key& key, std::string secret = {}) {
  return std::make_shared<const ShownKey>(ShownKey{key, std::move(secret)});
}

Key& edit_key(Overlay& rows, const std::string& id) {
  auto& ring = rows.edit<Keyring>("");
  ++ring.changes;
  const auto place = std::ranges::lower_bound(ring.keys, id, {}, &Key::id);
  return place != ring.keys.end() && place->id == id ? *place : *ring.keys.insert(place, {id});
}

Outcome create_key(Overlay& rows, const ChangeKey& command) {
  if (const Key* earlier = find_key(rows, command.id))
    return earlier->role == command.role ? Outcome(shown(*earlier)) : id_reused(command.id);
  // The audit log and movements give these as the actor.
  const std::string& id = command.id;
  if (id == "admin" || id == "system" || id == "configuration" || id.starts_with("queue:"))
    return invalid_field("id", "is a name that Holdfast uses itself");
  if (const auto* ring = rows.find<Keyring>("");
      ring != nullptr && ring->keys.size() == limits::keys)
    return Refusal{Code::too_many, fmt::format("There are {} keys already.", limits::keys)};
  Key& key = edit_key(rows, id) = {id, command.role, rows.now(), command.digest};
  return {shown(key, command.secret), Effect::created};
}

}  // namespace

const Key* find_key(Overlay& rows, std::string_view id) {
  const auto* ring = rows.find<Keyring>("");
  if (ring == nullptr) return nullptr;
  const auto found = std::ranges::find(ring->keys, id, &Key::id);
  return found != ring->keys.end() ? &*found : nullptr;
}

Outcome execute(Overlay& rows, const ChangeKey& command) {
  if (command.action == AuditAction::create_key) return create_key(rows, command);
  const Key* before = find_key(rows, command.id);
  if (before == nullptr) return not_found(table_of<Keyring>, command.id);
  const bool revokes = command.action == AuditAction::revoke_key;
  if (before->revoked_at && revokes) return shown(*before);
  if (before->revoked_at)
    return Refusal{Code::wrong_state, fmt::format("The key {} is revoked.", command.id), "revoked"};

  Key& key = edit_key(rows, command.id);
  key.previous_digest.clear();
  key.previous_ends_at.reset();
  if (command.grace_seconds > 0) {
    key.previous_digest = key.digest;
    key.previous_ends_at = rows.now() + std::chrono::seconds(command.grace_seconds);
  }
  key.digest = command.digest;
  (revokes ? key.revoked_at : key.rotated_at) = rows.now();
  return shown(key, command.secret);
}

Outcome execute(Overlay& rows, const ShowKeys& command) {
  if (command.id.empty()) {
    Ref<Keyring> ring = rows.share<Keyring>("");
    return ring ? ring : std::make_shared<const Keyring>();
  }
  const Key* key = find_key(rows, command.id);
  if (key == nullptr) return not_found(table_of<Keyring>, command.id);
  return shown(*key);
}

}  // namespace holdfast
