#include "wire/requests.h"

#include <algorithm>

#include "wire/json_reader.h"

namespace holdfast::wire {
namespace {

auto all_but_quantity(const Line& line) {
  return std::tie(line.sku, line.warehouse, line.sale, line.order, line.condition);
}

// Each sum stays where its first line was.
void sum_alike(std::vector<Line>& lines) {
  std::vector<Line*> sorted;
  sorted.reserve(lines.size());
  for (Line& line : lines) sorted.push_back(&line);
  std::ranges::stable_sort(sorted, {}, [](const Line* line) { return all_but_quantity(*line); });
  Line* first = sorted.front();
  for (Line* line : std::span(sorted).subspan(1)) {
    if (all_but_quantity(*line) != all_but_quantity(*first)) {
      first = line;
      continue;
    }
    first->quantity += line->quantity;

    line->sku.clear();
  }
  std::erase_if(lines, [](const Line& line) { return line.sku.empty(); });
  for (const Line& line : lines) {
    if (line.quantity.magnitude() <= limits::quantity) continue;
    throw BadInput{"[" + std::to_string(line.position) + "]",
                   "and the lines like it sum to over " + to_string(limits::quantity)};
  }
}

enum class Alike { summed, kept };

template <Alike alike = Alike::summed, size_t size_max = limits::lines, class... Fields>
constexpr auto list_of_lines(Fields... fields) {
  return [=](Value& value) {
    size_t position = 0;
    std::vector<Line> lines = read_array(value, size_max, [&](Value& element) {
      Line line = read_object<Line>(element, fields...);
      line.position = position++;
      return line;
    });
    if (lines.empty()) throw BadInput{{}, "must not be empty"};
    if (alike == Alike::summed && lines.size() > 1) sum_alike(lines);
    return lines;
  };
}

template <Alike alike = Alike::summed, size_t size_max = limits::lines, class... Fields>
constexpr auto lines_of(Fields... fields) {
  return list_of_lines<alike, size_max>(required("sku", &Line::sku, read_name), fields...);
}

template <size_t size_max>
std::vector<std::string> read_name_set(Value& value) {
  std::vector<std::string> names = read_array(value, size_max, read_name);
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

std::string read_reason(Value& value) {
  std::string reason = read_text(value);
  if (reason.empty()) throw BadInput{{}, "must say why"};
  return reason;
}

constexpr auto quantity = required("quantity", &Line::quantity, read_positive_quantity);
constexpr auto quantity_or_zero = required("quantity", &Line::quantity, read_quantity_or_zero);
constexpr auto warehouse = optional("warehouse", &Line::warehouse, read_name);
constexpr auto condition = optional("condition", &Line::condition, read_enum<Condition>);
constexpr auto read_seconds = read_integer<1, limits::hold.count()>;

// In an order that has ended, what did not ship was cancelled.
void settle_loaded_line(OrderState state, Line& line) {
  using enum OrderState;
  const auto refuse = [&](const char* field, const char* problem) {
    throw BadInput{"lines[" + std::to_string(line.position) + "]." + field, problem};
  };
  if (line.cancelled > line.quantity) refuse("cancelled", "is over its quantity");
  line.shipped =
      line.shipped.value_or(state == shipped ? line.quantity - line.cancelled : Quantity());
  if (line.shipped->positive() && state != shipped && state != confirmed)
    refuse("shipped", "is for a confirmed or shipped order");
  if (*line.shipped + line.cancelled > line.quantity)
    refuse("shipped", "is over its quantity, less what is cancelled");
  if (state == shipped || state == cancelled) line.cancelled = line.quantity - *line.shipped;
}

template <class C>
C read_return(Body body, const auto&... more_fields) {
  return read_body(
      body, C{}, required("id", &C::id, read_name), optional("order", &C::order, read_name),
      optional("occurred_at", &C::occurred_at, read_time),
      required(
          "lines", &C::lines,
          lines_of(quantity, optional("order", &Line::order, read_name), warehouse, condition)),
      more_fields...);
}

template <class C>
C read_one_or_many(AuditAction action, std::string id, Body body) {
  constexpr auto reason = required("reason", &C::reason, read_reason);
  if (!id.empty()) return read_body(body, C{action, {std::move(id)}}, reason);
  const auto read_ids = [](Value& value) {
    std::vector<std::string> ids = read_array(value, limits::page_items, read_name);
    if (ids.empty()) throw BadInput{{}, "must not be empty"};
    return ids;
  };
  return read_body(body, C{.action = action, .in_bulk = true}, required("ids", &C::ids, read_ids),
                   reason);
}

}  // namespace

Command parse_place_order(std::string&& /*id*/, Body body) {
  using C = PlaceOrder;
  return read_body(
      body, C{}, required("id", &C::id, read_name), optional("customer", &C::customer, read_name),
      required("lines", &C::lines,
               lines_of(quantity, warehouse, optional("sale", &Line::sale, read_name))),
      optional("hold_seconds", &C::hold_seconds, read_seconds),
      optional("confirm", &C::confirm, read_bool), optional("region", &C::region, read_name),
      optional("metadata", &C::metadata, read_metadata),
      optional("wait_seconds", &C::wait_seconds, read_integer<0, limits::hold.count()>));
}

Command parse_confirm_order(std::string&& id, Body body) {
  return read_body(body, ConfirmOrder{std::move(id)},
                   optional("payment", &ConfirmOrder::payment, read_name));
}

Command parse_cancel_order(std::string&& id, Body body) {
  using C = CancelOrder;
  return read_body(
      body, C{std::move(id)}, optional("if_state", &C::if_state, read_enum<OrderState>),
      optional("id", &C::id, read_name), optional("lines", &C::lines, lines_of(quantity)));
}

Command parse_extend_order(std::string&& id, Body body) {
  return read_body(body, ExtendOrder{std::move(id)},
                   required("expires_at", &ExtendOrder::expires_at, read_time));
}

Command parse_amend_order(std::string&& id, Body body) {
  using C = AmendOrder;
  return read_body(
      body, C{std::move(id)}, required("id", &C::id, read_name),
      required("expected_version", &C::expected_version, read_integer<0, 1'000'000'000'000>),
      required("lines", &C::lines, lines_of(quantity_or_zero)));
}

Command parse_ship_order(std::string&& id, Body body) {
  using C = ShipOrder;
  return read_body(body, C{std::move(id)}, required("id", &C::id, read_name),
                   optional("warehouse", &C::warehouse, read_name),
                   optional("occurred_at", &C::occurred_at, read_time),
                   optional("lines", &C::lines, lines_of(quantity)));
}

Command parse_extend_holds(std::string&& /*id*/, Body body) {
  return read_body(body, ExtendHolds{},
                   required("expires_at", &ExtendHolds::expires_at, read_time));
}

Command parse_settle_refund(std::string&& id, Body body) {
  return read_body(body, SettleRefund{std::move(id)});
}

Command parse_adjust(std::string&& /*id*/, Body body) {
  using C = Adjust;
  return read_body(
      body, C{}, required("id", &C::id, read_name), required("reason", &C::reason, read_text),
      optional("occurred_at", &C::occurred_at, read_time),
      required("lines", &C::lines,
               lines_of(required("delta", &Line::quantity, read_delta), warehouse, condition)));
}

Command parse_receive_return(std::string&& /*id*/, Body body) {
  return read_return<ReceiveReturn>(body);
}

Command parse_count_stock(std::string&& /*id*/, Body body) {
  using C = CountStock;
  constexpr auto expected =
      optional("expected_on_hand", &Line::expected_on_hand, read_signed_quantity);
  return read_body(
      body, C{}, required("id", &C::id, read_name), optional("as_of", &C::as_of, read_time),
      optional("basis", &C::basis, read_enum<CountBasis>),
      required("lines", &C::lines, lines_of<Alike::kept>(quantity_or_zero, warehouse, expected)));
}

Command parse_transfer_stock(std::string&& /*id*/, Body body) {
  using C = TransferStock;
  return read_body(body, C{}, required("id", &C::id, read_name),
                   required("from", &C::from, read_name), required("to", &C::to, read_name),
                   required("lines", &C::lines, lines_of(quantity)));
}

Command parse_start_freeze(std::string&& /*id*/, Body body) {
  using C = StartFreeze;
  return read_body(body, C{}, required("id", &C::id, read_name),
                   required("warehouse", &C::warehouse, read_name),
                   required("seconds", &C::seconds, read_seconds));
}

Command parse_end_freeze(std::string&& id, Body body) {
  return read_body(body, EndFreeze{std::move(id)});
}

Command parse_set_item(std::string&& id, Body body) {
  using C = SetItem;
  return read_body(body, C{std::move(id)}, optional("name", &C::name, read_text),
                   optional("tracked", &C::tracked, read_bool),
                   optional("paused", &C::paused, read_bool),
                   optional("decimals", &C::decimals, read_integer<0, Quantity::decimals_max>),
                   optional("safety_stock", &C::safety_stock, read_quantity_or_zero),
                   optional("backorder_limit", &C::backorder_limit, read_quantity_or_zero),
                   optional("low_stock_threshold", &C::low_stock_threshold, read_quantity_or_zero),
                   optional("components", &C::components,
                            lines_of<Alike::summed, limits::components>(quantity)));
}

Command parse_set_warehouse(std::string&& id, Body body) {
  using C = SetWarehouse;
  return read_body(body, C{std::move(id)},
                   optional("priority", &C::priority, read_integer<-1'000'000'000, 1'000'000'000>),
                   optional("regions", &C::regions, read_name_set<limits::regions>),
                   optional("sellable", &C::sellable, read_bool));
}

Command parse_set_sale(std::string&& id, Body body) {
  using C = SetSale;
  return read_body(body, C{std::move(id)}, optional("skus", &C::skus, read_name_set<limits::lines>),
                   optional("quantity", &C::quantity, read_quantity_or_zero),
                   optional("starts_at", &C::starts_at, read_time),
                   optional("ends_at", &C::ends_at, read_time),
                   optional("limit_per_customer", &C::limit_per_customer, read_positive_quantity));
}

Command parse_intervention(AuditAction action, std::string id, Body body) {
  const bool is_on_parked =
      action == AuditAction::retry_parked || action == AuditAction::discard_parked;
  if (is_on_parked) return read_one_or_many<SettleParked>(action, std::move(id), body);
  return read_one_or_many<Intervene>(action, std::move(id), body);
}

Command parse_load_order(std::string&& /*id*/, Body body) {
  using C = LoadOrder;
  constexpr auto shipped = optional("shipped", &Line::shipped, read_quantity_or_zero);
  constexpr auto cancelled = optional("cancelled", &Line::cancelled, read_quantity_or_zero);
  constexpr auto read_ids = read_name_set<limits::page_items>;
  C order = read_body(
      body, C{}, required("id", &C::id, read_name),
      required("state", &C::state, read_enum<OrderState>),
      required("lines", &C::lines, lines_of<Alike::kept>(quantity, warehouse, shipped, cancelled)),
      optional("customer", &C::customer, read_name),
      optional("expires_at", &C::expires_at, read_time),
      optional("shipments", &C::shipments, read_ids), optional("cancels", &C::cancels, read_ids),
      optional("payment", &C::payment, read_name),
      optional("metadata", &C::metadata, read_metadata));
  if (order.state == OrderState::waiting)
    throw BadInput{"state", "must be reserved, confirmed, shipped, cancelled or expired"};
  const bool is_unpaid = order.state == OrderState::reserved || order.state == OrderState::expired;
  if (is_unpaid && !order.payment.empty()) throw BadInput{"payment", "is not for an unpaid order"};
  for (Line& line : order.lines) settle_loaded_line(order.state, line);
  const auto has_shipped = [](const Line& line) { return line.shipped->positive(); };
  if (order.state == OrderState::shipped && std::ranges::none_of(order.lines, has_shipped))
    throw BadInput{"state", "is shipped, but no line has shipped. If all did, leave `shipped` out"};
  return order;
}

Command parse_load_return(std::string&& /*id*/, Body body) {
  auto received =
      read_return<LoadReturn>(body, required("state", &LoadReturn::state, read_enum<ReturnState>));
  if (received.state != ReturnState::restocked && received.state != ReturnState::pending)
    throw BadInput{"state", "must be restocked or pending"};
  return received;
}

ChangeKey read_key_change(AuditAction action, std::string id, Body body) {
  using C = ChangeKey;
  const C command{action, std::move(id)};
  constexpr auto reason = optional("reason", &C::reason, read_text);
  if (action == AuditAction::revoke_key) return read_body(body, command, reason);
  if (action == AuditAction::rotate_key)
    return read_body(
        body, command, reason,
        optional("grace_seconds", &C::grace_seconds, read_integer<0, limits::hold.count()>));
  return read_body(body, command, required("id", &C::id, read_name),
                   required("role", &C::role, read_enum<Role>), reason);
}

RepairRequest parse_repair(Body body) {
  return read_body(body, RepairRequest{}, required("plan", &RepairRequest::plan, read_name),
                   required("reason", &RepairRequest::reason, read_reason));
}

CompensateRequest parse_compensate(Body body, int64_t quantity_max) {
  using C = CompensateRequest;
  const auto read_qty = [=](Value& value) {
    return Quantity::units(read_integer_between(value, 1, quantity_max));
  };
  C request = read_body(body, C{}, required("return_id", &C::return_id, read_name),
                        required("items", &C::items,
                                 list_of_lines(required("sku_id", &Line::sku, read_name),
                                               required("qty", &Line::quantity, read_qty))),
                        optional("sign", &C::sign, read_text));
  for (const Line& item : request.items) {
    if (item.quantity <= Quantity::units(quantity_max)) continue;
    throw BadInput{"items[" + std::to_string(item.position) + "].qty",
                   "and those of the items like it sum to over " + std::to_string(quantity_max)};
  }
  return request;
}

void parse_nothing(Body body) { read_body(body, std::monostate()); }

std::vector<BatchEntry> parse_batch(Body body) {
  struct Batch {
    std::vector<BatchEntry> requests;
  };
  const auto read_entries = [&](Value& value) {
    return read_array(value, limits::batch_requests, [&](Value& entry) {
      return read_object<BatchEntry>(entry, required("path", &BatchEntry::path, read_text),
                                     optional("body", &BatchEntry::body, read_unparsed));
    });
  };
  return read_body(body, Batch{}, required("requests", &Batch::requests, read_entries)).requests;
}

}  // namespace holdfast::wire
