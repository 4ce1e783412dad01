#include "feeds/sinks/kinds.h"

#include "feeds/links/url.h"
#include "feeds/sinks/signatures.h"
#include "store/sql/address.h"
#include "wire/feed_requests.h"

namespace holdfast::feeds {
namespace {

std::string shown_database(const std::string& url) {
  try {
    return sql::parse_address(url).shown();
  } catch (const std::invalid_argument& error) {
    throw wire::BadInput{"url", std::string("is wrong: ") + error.what()};
  }
}

std::string shown(SinkKind kind, const std::string& url) {
  switch (kind) {
    case SinkKind::rabbitmq: return amqp_url(url).shown;
    case SinkKind::redis: return redis_url(url).shown;
    case SinkKind::mirror: return shown_database(url);
    case SinkKind::clickhouse: return http_url(url).shown;
    default: return http_url(url).origin;  // Its path may be a token.
  }
}

}  // namespace

Command parse_set_sink(std::string&& id, wire::Body body) {
  SetSink command = wire::read_sink(std::move(id), body);
  if (command.kind) command.target = shown(*command.kind, command.url);
  if (!command.signing.empty()) const Signer checked(command.signing);
  return command;
}

std::unique_ptr<Outlet> make_outlet(const OutletSetup& setup) {
  switch (setup.settings.kind) {
    case SinkKind::rabbitmq: return make_rabbitmq(setup);
    case SinkKind::redis: return make_redis(setup);
    case SinkKind::clickhouse: return make_clickhouse(setup);
    case SinkKind::mirror: return make_mirror(setup);
    default: return make_webhook(setup);
  }
}

}  // namespace holdfast::feeds
