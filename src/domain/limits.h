#pragma once

#include <chrono>
#include <cstddef>

#include "domain/quantity.h"

// The limits that docs/api.md states.
namespace holdfast::limits {

inline constexpr size_t name_bytes = 128;
inline constexpr size_t text_bytes = 4096;
inline constexpr size_t metadata_bytes = 4096;
inline constexpr int json_depth = 32;
inline constexpr size_t lines = 5'000;
inline constexpr size_t batch_requests = 10'000;
inline constexpr size_t page_items = 1'000;
inline constexpr size_t findings = 1'000;
inline constexpr size_t intervention_lines = 20'000;

inline constexpr Quantity quantity = Quantity::units(1'000'000'000);
// With at most `warehouses` levels, a SKU's sums stay inside 64 bits.
inline constexpr Quantity counter = Quantity::units(100'000'000'000);
inline constexpr size_t warehouses = 1'000;
inline constexpr size_t regions = 300;
inline constexpr size_t components = 100;
inline constexpr size_t order_parts = 20'000;
inline constexpr size_t order_actions = 10'000;
inline constexpr size_t open_freezes = 100;
inline constexpr size_t hold_extensions = 1'000;
inline constexpr size_t waiting_for_one = 10'000;
inline constexpr size_t waiting_in_all = 100'000;

inline constexpr size_t keys = 1'000;
inline constexpr size_t sinks = 100;
inline constexpr size_t owed_events = 1'000;  // A sink reads no further while it owes this many.

inline constexpr size_t rejections_in_a_row = 10;  // Past it, the target is taken to be at fault.

inline constexpr std::chrono::seconds hold = std::chrono::days(30);
inline constexpr std::chrono::seconds clock_lead{60};

}  // namespace holdfast::limits
