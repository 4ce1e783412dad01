#include "store/terms.h"

namespace holdfast {
namespace {

template <class Visit>
void visit_terms(TableId table, const void* row, const Visit& visit) {
  if (table == movements_table) return for_each_term(*static_cast<const Movement*>(row), visit);
  with_row_type(table, [&]<class Row>(std::type_identity<Row>) {
    for_each_term(*static_cast<const Row*>(row), visit);
  });
}

}  // namespace

std::optional<Creation> creation_of(TableId table, const void* row) {
  return with_row_type(table, [&]<class Row>(std::type_identity<Row>) -> std::optional<Creation> {
    const auto* typed = static_cast<const Row*>(row);
    if constexpr (Numbered<Row>) return Creation{typed->number, typed->created_at};
    return std::nullopt;
  });
}

const std::string& id_of(TableId table, const void* row) {
  return *with_row_type(
      table, [&]<class Row>(std::type_identity<Row>) { return &static_cast<const Row*>(row)->id; });
}

void collect_terms(TableId table, const void* row, IndexSet left_out,
                   std::vector<uint64_t>& terms) {
  terms.clear();
  if (row == nullptr) return;
  visit_terms(table, row, [&](Index index, std::string_view value) {
    if (!left_out.has(index)) terms.push_back(term_of(table, index, value));
  });
  std::ranges::sort(terms);
  terms.erase(std::unique(terms.begin(), terms.end()), terms.end());
}

bool has_terms(TableId table, const void* row, const Query& query) {
  return std::ranges::all_of(query.terms, [&](const auto& term) {
    bool found = false;
    visit_terms(table, row, [&](Index index, std::string_view value) {
      found = found || (index == term.first && value == term.second);
    });
    return found;
  });
}

}  // namespace holdfast
