#pragma once

// Bodies as commands. Each function throws BadInput. `id` is the name in the path, if it has one.

#include "domain/commands.h"
#include "wire/input.h"

namespace holdfast::wire {

using ParseCommand = Command (*)(std::string&& id, Body body);

Command parse_place_order(std::string&& id, Body body);
Command parse_confirm_order(std::string&& id, Body body);
Command parse_cancel_order(std::string&& id, Body body);
Command parse_extend_order(std::string&& id, Body body);
Command parse_amend_order(std::string&& id, Body body);
Command parse_ship_order(std::string&& id, Body body);
Command parse_extend_holds(std::string&& id, Body body);
Command parse_settle_refund(std::string&& id, Body body);
Command parse_adjust(std::string&& id, Body body);
Command parse_receive_return(std::string&& id, Body body);
Command parse_count_stock(std::string&& id, Body body);
Command parse_transfer_stock(std::string&& id, Body body);
Command parse_start_freeze(std::string&& id, Body body);
Command parse_end_freeze(std::string&& id, Body body);
Command parse_set_item(std::string&& id, Body body);
Command parse_set_warehouse(std::string&& id, Body body);
Command parse_set_sale(std::string&& id, Body body);

// One compensation or parked event if the path names it, and otherwise the body's `ids`.
Command parse_intervention(AuditAction action, std::string id, Body body);
template <AuditAction action>
Command parse_intervention(std::string&& id, Body body) {
  return parse_intervention(action, std::move(id), body);
}

Command parse_load_order(std::string&& id, Body body);
Command parse_load_return(std::string&& id, Body body);

// Leaves the secret to be made.
ChangeKey read_key_change(AuditAction action, std::string id, Body body);

struct RepairRequest {
  std::string plan, reason;
};
RepairRequest parse_repair(Body body);

// A return, as older back offices send it.
struct CompensateRequest {
  std::string return_id;
  std::vector<Line> items;
  std::string sign;
};
CompensateRequest parse_compensate(Body body, int64_t quantity_max);

void parse_nothing(Body body);

// Its body points into the batch's, and has not been read yet.
struct BatchEntry {
  std::string path;
  Body body;
};
std::vector<BatchEntry> parse_batch(Body body);

}  // namespace holdfast::wire
