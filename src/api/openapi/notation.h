#pragma once

// Turns the short notation of topics/*.json into JSON Schema.
//
// A type is text, such as "Order", "time|null", "name[1..lines]" or "integer(0..4): What it means."
// Square brackets make an array, and a bound is a number or a limit's name. A name with a capital
// is a schema of the document. Any other is JSON's own, or is copied to where it is used.
//
// Or it is JSON Schema, with these keys besides:
//   is          A type to start from.
//   members     Those of an object in a reply, which may gain more. "name?" may be missing.
//   fields      Those of an object in a request, which takes no others. "name?" may be null too.
//   never_null  Optional fields that may not.
//   extends     Types whose members it has too. They are copied, as generators mangle allOf.

#include "api/openapi/json.h"

namespace holdfast::api::openapi {

class Notation {
 public:
  explicit Notation(Object types) : types_(std::move(types)) {}

  [[nodiscard]] Object schema_of(const Json& type) const;
  // The same, but never a reference.
  [[nodiscard]] Object definition_of(std::string_view name) const;
  [[nodiscard]] Object named_schemas() const;

 private:
  [[nodiscard]] Object from_text(std::string_view text) const;
  [[nodiscard]] Object from_term(std::string_view term) const;
  void add_members(Object& schema, const Object& type) const;

  Object types_;
};

}  // namespace holdfast::api::openapi
