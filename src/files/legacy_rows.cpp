#include "files/legacy_rows.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <boost/unordered/unordered_flat_set.hpp>

#include "base/hash.h"
#include "files/layouts.h"
#include "wire/replies.h"
#include "wire/requests.h"

namespace holdfast::files {
namespace {

struct LegacyField {
  enum class Type { name, names, quantity, time };

  std::string_view member;
  Names names;
  bool is_of_a_line = false;
  bool is_required = false;
  Type type = Type::name;
  Column column{};
};

std::vector<LegacyField> fields_of(LegacyKind kind) {
  using enum LegacyField::Type;
  const bool is_order = kind == LegacyKind::orders;
  std::vector<LegacyField> fields = {{"id", {is_order ? "orderid" : "returnid", "id"}, false, true},
                                     {"state", {"state"}, false, true},
                                     {"sku", sku_names, true, true},
                                     {"quantity", {"quantity", "qty"}, true, true, quantity},
                                     {"warehouse", warehouse_names, true}};

  if (is_order) {
    fields.insert(fields.end(),
                  {{"customer", {"customer", "customerid", "userid"}},
                   {"payment", {"payment", "paymentid"}},
                   {"shipments", {"shipments"}, false, false, LegacyField::Type::names},
                   {"cancels", {"cancels"}, false, false, LegacyField::Type::names},
                   {"expires_at", {"expiresat"}, false, false, time},
                   {"shipped", {"shipped"}, true, false, quantity},
                   {"cancelled", {"cancelled"}, true, false, quantity}});
  } else {
    fields.insert(fields.end(), {{"order", {"order", "orderid"}, true},
                                 {"occurred_at", {"occurredat"}, false, false, time},
                                 {"condition", {"condition"}, true}});
  }
  return fields;
}

// As GROUP_CONCAT and string_agg give them.
std::vector<std::string> split_at_commas(std::string_view cell) {
  std::vector<std::string> names = absl::StrSplit(std::string(cell), ',');
  for (std::string& name : names) absl::StripAsciiWhitespace(&name);
  return names;
}

// Databases write 2030-01-02 03:04:05, and PostgreSQL adds +00.
Time read_time_cell(const SheetRow& row, size_t column, const std::string& utc_offset) {
  std::string text(row.text(column));
  constexpr size_t date_bytes = 10;
  if (text.size() > date_bytes && text[date_bytes] == ' ') text[date_bytes] = 'T';
  for (const std::string& ending : {std::string(), std::string(":00"), utc_offset}) {
    if (const std::optional<Time> time = parse_time(text + ending)) return *time;
  }
  row.refuse(column, parse_time(text + "Z")
                         ? "has no time zone. Give it with --utc-offset, such as +08:00"
                         : "must be a time such as 2030-01-02 03:04:05+08:00");
}

class LegacyReader {
 public:
  LegacyReader(LegacyKind kind, const std::string& utc_offset,
               const std::function<void(const LegacyRequest&)>& visit)
      : kind_(kind), utc_offset_(utc_offset), visit_(visit), fields_(fields_of(kind)) {}

  void read(Sheet& sheet) {
    const char* wanted = kind_ == LegacyKind::orders ? "id or order_id; state; sku; quantity"
                                                     : "id or return_id; state; sku; quantity";
    const Header& header = sheet.find_header(
        [&](const Header& row) {
          return std::ranges::all_of(fields_, [&](const LegacyField& field) {
            return !field.is_required || row.find(field.names);
          });
        },
        wanted);
    for (LegacyField& field : fields_) field.column = header.find(field.names);
    sheet.for_each_row([&](const SheetRow& row) { add(row); });
    finish();
  }

 private:
  void add(const SheetRow& row) {
    const size_t id_column = *fields_.front().column;
    std::string head = members(row, /*of_a_line=*/false);
    if (const std::string id = row.name(id_column); id != open_.id) {
      finish();
      if (!seen_.insert(stable_hash(id)).second)
        row.refuse(id_column, "is in an earlier row too, with others between. Sort the rows by it");
      open_ = {row.number(), id};
      head_ = std::move(head);
    } else if (head != head_) {
      row.refuse(id_column, "differs from the row before in more than its line. Make them agree");
    }
    line_rows_.push_back(row.number());
    lines_ += (lines_.empty() ? "" : ",") + members(row, /*of_a_line=*/true);
  }

  [[nodiscard]] std::string members(const SheetRow& row, bool of_a_line) const {
    return json_object([&](JsonWriter& json) {
      for (const LegacyField& field : fields_) {
        if (field.is_of_a_line != of_a_line || !field.column ||
            (!field.is_required && row.text(*field.column).empty()))
          continue;
        switch (field.type) {
          case LegacyField::Type::name: json.field(field.member, row.name(*field.column)); break;
          case LegacyField::Type::names:
            json.field(field.member, split_at_commas(row.text(*field.column)));
            break;
          case LegacyField::Type::quantity:
            json.field(field.member, row.quantity(*field.column));
            break;
          case LegacyField::Type::time:
            json.field(field.member, read_time_cell(row, *field.column, utc_offset_));
            break;
        }
      }
    });
  }

  // It is read as the server will read it, so that a bad row is found before anything is loaded.
  void finish() {
    if (lines_.empty()) return;
    head_.pop_back();
    open_.body = head_ + R"(,"lines":[)" + std::exchange(lines_, {}) + "]}";
    try {
      (kind_ == LegacyKind::orders ? wire::parse_load_order : wire::parse_load_return)(
          {}, wire::Body(open_.body));
    } catch (const wire::BadInput& error) {
      size_t line = 0;
      const bool is_of_a_line =
          std::sscanf(error.field.c_str(), "lines[%zu]", &line) == 1 && line < line_rows_.size();
      throw RowError(line_rows_[is_of_a_line ? line : 0],
                     error.field.substr(error.field.find('.') + 1) + " " + error.problem + ".");
    }
    visit_(open_);
    line_rows_.clear();
  }

  const LegacyKind kind_;
  const std::string& utc_offset_;
  const std::function<void(const LegacyRequest&)>& visit_;
  std::vector<LegacyField> fields_;
  LegacyRequest open_;
  std::string head_, lines_;
  std::vector<size_t> line_rows_;
  boost::unordered_flat_set<uint64_t> seen_;
};

}  // namespace

void read_legacy_rows(Sheet sheet, LegacyKind kind, const std::string& utc_offset,
                      const std::function<void(const LegacyRequest&)>& visit) {
  LegacyReader(kind, utc_offset, visit).read(sheet);
}

}  // namespace holdfast::files
