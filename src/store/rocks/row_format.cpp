#include "store/rocks/row_format.h"

#include "store/codec.h"

namespace holdfast::rocks {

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

}  // namespace holdfast::rocks
