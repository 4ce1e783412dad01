#include "store/rocks/row_format.h"

#include <algorithm>

#include "store/rocks/codec.h"

namespace holdfast::rocks {
namespace {

template <class Visit>
void visit_terms(TableId table, const void* row, const Visit& visit) {
  if (table == movements_table) return for_each_term(*static_cast<const Movement*>(row), visit);
  with_row_type(table, [&]<class Row>(std::type_identity<Row>) {
    for_each_term(*static_cast<const Row*>(row), visit);
  });
}

}  // namespace

void append_row_key(Buffer& out, TableId table, std::string_view id) {
  out += static_cast<char>(table);
  out += id;
}

void append_row(Buffer& out, TableId table, const void* row) {
  with_row_type(table, [&]<class Row>(std::type_identity<Row>) {
    Encoder(out).put(*static_cast<const Row*>(row));
  });
}

AnyRow decode_row(TableId table, std::string_view bytes) {
  return with_row_type(table, [&]<class Row>(std::type_identity<Row>) -> AnyRow {
    return Decoder(bytes).get<Ref<Row>>();
  });
}

std::string id_page_prefix(TableId table) { return {static_cast<char>(table | 0x80)}; }

std::optional<uint64_t> number_of(TableId table, const void* row) {
  return with_row_type(table, [&]<class Row>(std::type_identity<Row>) -> std::optional<uint64_t> {
    if constexpr (Numbered<Row>) return static_cast<const Row*>(row)->number;
    return std::nullopt;
  });
}

void collect_terms(TableId table, const void* row, std::vector<uint64_t>& terms) {
  terms.clear();
  if (row == nullptr) return;
  visit_terms(table, row, [&](Index index, std::string_view value) {
    terms.push_back(term_of(table, index, value));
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

}  // namespace holdfast::rocks
