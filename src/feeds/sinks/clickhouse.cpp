// Rows go as tab-separated text, which ClickHouse reads several times faster than JSON.

#include <absl/strings/str_split.h>
#include <clickhouse_tables.h>
#include <fmt/compile.h>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include <charconv>

#include "base/buffer.h"
#include "feeds/links/poster.h"
#include "feeds/links/url.h"
#include "feeds/sinks/outlet.h"

namespace holdfast::feeds {
namespace {

constexpr std::string_view insert_orders =
    "INSERT INTO holdfast_orders (id, event, created_at, changed_at, state, paid, customer, "
    "region, "
    "lines.sku, lines.sale, lines.quantity, lines.shipped, lines.cancelled) FORMAT TabSeparated\n";
constexpr std::string_view insert_movements =
    "INSERT INTO holdfast_movements (id, at, occurred_at, sku, warehouse, kind, reason, reference, "
    "actor, "
    "on_hand_change, reserved_change, committed_change, damaged_change, already_counted, "
    "on_hand, reserved, committed, damaged) FORMAT TabSeparated\n";

void put(Buffer& out, std::string_view text) {
  out.append(2 * text.size(), [&](char* end) {
    for (const char byte : text) {
      if (byte == '\\' || byte == '\'' || byte == '\t' || byte == '\n' || byte == '\r')
        *end++ = '\\';
      *end++ = byte;
    }
    return end;
  });
}

void put(Buffer& out, std::integral auto number) {
  constexpr size_t digits_max = 20;
  out.append(digits_max,
             [&](char* end) { return std::to_chars(end, end + digits_max, number).ptr; });
}

void put(Buffer& out, Quantity quantity) {
  quantity.decimals() > 0 ? void(out += to_string(quantity))
                          : put(out, quantity.raw() / Quantity::scale);
}

// Only ten digits are read as seconds, and the type ends in 2105.
void put(Buffer& out, Time time) {
  constexpr int64_t seconds_max = 4'291'747'199;
  const int64_t seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  out.append(10, [&](char* end) {
    return fmt::format_to(end, FMT_COMPILE("{:010}"), std::clamp<int64_t>(seconds, 0, seconds_max));
  });
}

template <class Member>
struct Column {
  const std::vector<OrderLine>& lines;
  Member OrderLine::* member;
};

template <class Member>
void put(Buffer& out, Column<Member> column) {
  constexpr std::string_view quote = std::same_as<Member, std::string> ? "'" : "";
  out += '[';
  for (const OrderLine& line : column.lines) {
    if (&line != column.lines.data()) out += ',';
    out += quote;
    put(out, line.*column.member);
    out += quote;
  }
  out += ']';
}

void put_row(Buffer& out, const auto& first, const auto&... rest) {
  put(out, first);
  ((out += '\t', put(out, rest)), ...);
  out += '\n';
}

void put_order(Buffer& out, const Recorded<Event>& event, const Order& order) {
  const auto each = [&]<class Member>(Member OrderLine::* member) {
    return Column<Member>{order.lines, member};
  };
  put_row(out, order.id, event.number + 1, order.created_at, event.at, name_of(order.state),
          order.paid ? 1 : 0, order.customer, order.region, each(&OrderLine::sku),
          each(&OrderLine::sale), each(&OrderLine::quantity), each(&OrderLine::shipped),
          each(&OrderLine::cancelled));
}

void put_movement(Buffer& out, const Recorded<Movement>& recorded) {
  const Movement& movement = recorded.entry;
  const Counters& after = movement.after;
  const Counters change = after - movement.before;
  put_row(out, recorded.number + 1, recorded.at, movement.occurred_at.value_or(recorded.at),
          movement.sku, movement.warehouse, name_of(movement.kind), movement.reason,
          movement.reference, movement.actor, change.on_hand, change.reserved, change.committed,
          change.damaged, movement.already_counted, after.on_hand, after.reserved, after.committed,
          after.damaged);
}

std::string without_path(const std::string& url) {
  return url.substr(0, url.find_first_of("/?", url.find("//") + 2));
}

// The URL's path names the database, which the server wants as a parameter.
LinkOptions for_queries(LinkOptions options) {
  const Url url = http_url(options.url);
  // Without wait_end_of_query, an error may follow a status of 200.
  options.url = without_path(options.url) + "/?wait_end_of_query=1";
  if (!url.path.empty())
    options.url += "&database=" + boost::urls::encode(url.path, boost::urls::unreserved_chars);
  if (!url.query.empty()) options.url += "&" + url.query;
  return options;
}

class ClickHouse final : public Outlet {
 public:
  explicit ClickHouse(const OutletSetup& setup)
      : poster_(for_queries(setup.link()), 1,
                without_path(setup.secrets.url) + "/?" + http_url(setup.secrets.url).query) {}

  // Each insert makes a part, which the server must then merge.
  [[nodiscard]] Appetite appetite() const override {
    return {.entries = 32'768, .spacing = std::chrono::milliseconds(500), .takes_movements = true};
  }

  // It asks first, so that a user who may only insert can use tables that someone else made.
  void connect() override {
    constexpr absl::string_view create = "CREATE TABLE IF NOT EXISTS ";
    for (const absl::string_view statement :
         absl::StrSplit(clickhouse_tables, ';', absl::SkipWhitespace())) {
      const absl::string_view rest = statement.substr(statement.find(create) + create.size());
      if (!run("EXISTS TABLE " + std::string(rest.substr(0, rest.find(' ')))).starts_with('1'))
        run(std::string(statement));
    }
  }

  void deliver(const Parcel& parcel) override {
    insert(insert_orders, parcel.messages, [](Buffer& out, const Message* message) {
      if (const auto* order = std::get_if<Ref<Order>>(&message->event.entry.data))
        put_order(out, message->event, **order);
    });
    insert(insert_movements, parcel.movements, put_movement);
    for (Message* message : parcel.messages) message->verdict = Message::Verdict::delivered;
  }

 private:
  void insert(std::string_view statement, const auto& entries, const auto& put_entry) {
    Buffer body(statement.size() + 128 * entries.size());
    body += statement;
    for (const auto& entry : entries) put_entry(body, entry);
    if (body.size() > statement.size()) run(std::move(body).take());
  }

  std::string run(std::string query) {
    PostResult result =
        poster_.post({.headers = {"Content-Type: text/plain"}, .body = std::move(query)});
    if (!result.succeeded()) throw result.as_error();
    return std::move(result.text);
  }

  Poster poster_;
};

}  // namespace

std::unique_ptr<Outlet> make_clickhouse(const OutletSetup& setup) {
  return std::make_unique<ClickHouse>(setup);
}

}  // namespace holdfast::feeds
