#pragma once

// The steps that every change to an order is made of.

#include "domain/requests.h"
#include "domain/stock/stock_change.h"

namespace holdfast {

// The order as callers see it, with any extension of all holds in its deadline. Null if unknown.
Ref<Order> current_order(Overlay& rows, std::string_view id);

// Adds a line for a known SKU, with the parts that it has now.
MaybeRefusal add_line(Overlay& rows, Order& order, const Line& line);
MaybeRefusal check_order_size(const Order& order);

// A sale's window and list of SKUs bind new demand, but not a buyer who already came in time.
enum class SaleWindow { applies, waived };

// Checks all that could stop `after` from holding more than `before`, and allocates the extra.
MaybeRefusal secure_growth(Overlay& rows, const Order& before, Order& after, SaleWindow window);

// Takes allocations, last first, from a line whose open quantity has fallen by `units`.
void release_units(OrderLine& line, Quantity units);
// Units that came back ahead of their shipment are on the shelf. Freeing them would count twice.
MaybeRefusal check_returned_are_kept(const Order& order);
// Ends an order that has no open units left. True if it did.
bool finish_if_empty(Order& order);

// The order's running totals: what it holds, and what it has shipped, in each level.
Totals totals_of(const Order& order);

// Moves stock and sale counters from what `before` took to what `after` takes.
MaybeRefusal move_order_stock(Overlay& rows, const Order& before, const Order& after,
                              const Cause& cause);
// The same, for a change of holds alone, which nothing can refuse.
void move_holds(Overlay& rows, const Order& before, Order& after, MovementKind kind,
                std::string_view reason = {});

// Stores the order as its next version, with an event.
Ref<Order> save_order(Overlay& rows, Order order, EventType event);

const Action* find_action(const Order& order, ActionKind kind, std::string_view id);
// The answer to an action whose id is taken, or nothing if it is new.
std::optional<Outcome> answer_repeat(const Ref<Order>& order, const Action& action);
// Whether the order may have been placed with these lines.
bool could_be(const Order& order, const std::vector<Line>& lines);
MaybeRefusal remember(Order& order, Action action);

Refusal wrong_state(const Order& order, std::string_view needed);

}  // namespace holdfast
