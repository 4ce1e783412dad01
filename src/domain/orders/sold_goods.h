#pragma once

// What an order has out that can come back, and what pending returns have claimed of it.

#include "domain/outcome.h"
#include "domain/overlay.h"

namespace holdfast {

// An order being edited, with its parts by SKU.
class SoldGoods {
 public:
  struct Place {
    const OrderLine* line;
    Part* part;

    [[nodiscard]] Quantity unreturned(Quantity line_units) const {
      return line_units * part->per_unit - part->returned;
    }
  };

  explicit SoldGoods(Order& order) : order_(&order) {
    for (OrderLine& line : order.lines) {
      if (line.is_kit()) kits_[line.sku].push_back(&line);
      for (Part& part : line.parts) places_[part.sku].push_back({&line, &part});
    }
  }

  [[nodiscard]] Order& order() const { return *order_; }
  const std::vector<const OrderLine*>& kit_lines(const std::string& sku) { return kits_[sku]; }
  const std::vector<Place>& places(const std::string& sku) { return places_[sku]; }

  Quantity paid_and_out(const std::string& sku) {
    Quantity total;
    for (const Place& place : places(sku)) total += place.unreturned(place.line->kept());
    return order_->paid ? total : Quantity();
  }

  Quantity shipped_and_out(const std::string& sku) {
    Quantity total;
    for (const Place& place : places(sku)) total += place.unreturned(place.line->shipped);
    return total;
  }

 private:
  Order* order_;
  std::map<std::string, std::vector<const OrderLine*>> kits_;
  std::map<std::string, std::vector<Place>> places_;
};

class Orders {
 public:
  explicit Orders(Overlay& rows) : rows_(rows) {}
  SoldGoods& operator[](const std::string& id) {
    return goods_.try_emplace(id, rows_.edit<Order>(id)).first->second;
  }

 private:
  Overlay& rows_;
  std::map<std::string, SoldGoods> goods_;
};

// Adds the line, or each component if the order has it as a kit.
void add_parts(SoldGoods& sold, const Line& line, std::vector<ReturnedPart>& parts);
// Sets the units aside, so that no other return can bring them back too.
MaybeRefusal claim(SoldGoods& sold, const ReturnedPart& part);
void release_claim(Order& order, const ReturnedPart& part);

}  // namespace holdfast
