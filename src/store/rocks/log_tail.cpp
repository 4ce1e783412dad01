#include "store/rocks/log_tail.h"

#include <boost/crc.hpp>
#include <boost/endian/conversion.hpp>

#include <bit>
#include <fstream>

#include "store/store.h"

namespace holdfast::rocks {
namespace {

// From RocksDB's db/log_format.h. No record crosses a block. Its header is a masked CRC-32C of the
// type and the payload, the payload's length, and the type.
constexpr size_t block_bytes = 32'768;
constexpr size_t length_offset = 4;
constexpr size_t type_offset = 6;
constexpr size_t header_bytes = 7;
constexpr uint32_t checksum_mask = 0xa282ead8;

using Bytes = std::span<const unsigned char>;

bool checksum_fits_some_length(Bytes record) {
  const uint32_t stored = boost::endian::load_little_u32(record.data());
  boost::crc_optimal<32, 0x1edc6f41, 0xffffffff, 0xffffffff, true, true> crc;
  return std::ranges::any_of(record.subspan(type_offset), [&](unsigned char byte) {
    crc.process_byte(byte);
    return std::rotr(static_cast<uint32_t>(crc.checksum()), 15) + checksum_mask == stored;
  });
}

bool has_damaged_length(Bytes block) {
  while (block.size() >= header_bytes) {
    const size_t size = header_bytes + boost::endian::load_little_u16(&block[length_offset]);
    if (size > block.size()) return checksum_fits_some_length(block);
    block = block.subspan(size);
  }
  return false;
}

}  // namespace

void refuse_damaged_logs(const std::filesystem::path& directory) {
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(directory)) {
    if (path.extension() != ".log" && !path.filename().string().starts_with("MANIFEST-")) continue;
    std::ifstream file(path, std::ios::binary | std::ios::ate);
    file.seekg(-(file.tellg() % static_cast<std::streamoff>(block_bytes)), std::ios::end);
    const std::vector<unsigned char> last_block(std::istreambuf_iterator<char>(file), {});
    if (has_damaged_length(last_block)) {
      throw StoreError("Corruption: a record has a wrong length in " + path.string());
    }
  }
}

}  // namespace holdfast::rocks
