#pragma once

// A backlog is a first-in, first-out queue for each lane, at any length. An entry is not removed
// when its compensation moves on, so whoever takes one must check that it still waits there.

#include "domain/overlay.h"

namespace holdfast {

// A backlog's id is this letter and then the warehouse, SKU or order.
enum class WaitsFor : char { thaw = 'f', sku = 's', shipment = 'o', its_turn = 'd' };

inline std::string backlog_id(WaitsFor what, std::string_view subject = {}) {
  return std::string(1, static_cast<char>(what)).append(subject);
}
inline WaitsFor what_backlog_waits_for(std::string_view id) { return static_cast<WaitsFor>(id[0]); }
inline std::string_view subject_of_backlog(std::string_view id) { return id.substr(1); }

void add_to_backlog(Overlay& rows, std::string_view backlog, const Compensation& compensation);

// Marks all that is in the backlog now as ready to be taken. False if it is empty.
bool wake_backlog(Overlay& rows, std::string_view backlog);
// Removes woken entries, lane by lane, while the batch's budget lasts. Returns their ids.
std::vector<std::string> take_woken(Overlay& rows, std::string_view backlog);
// Sees to it that a timer will come for any that are left.
void come_back_for_woken(Overlay& rows, std::string_view backlog);

}  // namespace holdfast
