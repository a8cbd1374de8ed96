#include "elf/unpack.hpp"

#define ZLIB_CONST
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace iptng::elf {
namespace {

using Packed = std::span<const uint8_t>;

// Each of these cuts `room` down to what it has filled.
enum class Unpacked { whole, too_large, damaged };

Unpacked unpack_xz(Packed packed, std::span<uint8_t>& room) {
  uint64_t memory_limit = 128 << 20;  // Twice what `xz -9` needs.
  size_t used = 0;
  size_t size = 0;
  const lzma_ret status = lzma_stream_buffer_decode(&memory_limit, 0, nullptr, packed.data(), &used,
                                                    packed.size(), room.data(), &size, room.size());
  room = room.first(size);
  return status == LZMA_OK          ? Unpacked::whole
         : status == LZMA_BUF_ERROR ? Unpacked::too_large
                                    : Unpacked::damaged;
}

Unpacked unpack_zstd(Packed packed, std::span<uint8_t>& room) {
  const size_t size = ZSTD_decompress(room.data(), room.size(), packed.data(), packed.size());
  if (ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall) return Unpacked::too_large;
  if (ZSTD_isError(size) != 0) return Unpacked::damaged;
  room = room.first(size);
  return Unpacked::whole;
}

Unpacked unpack_gzip(Packed packed, std::span<uint8_t>& room) {
  constexpr int with_gzip_header = 16;
  z_stream stream{};
  stream.next_in = packed.data();
  stream.avail_in = static_cast<uInt>(packed.size());
  stream.next_out = room.data();
  stream.avail_out = static_cast<uInt>(room.size());
  if (inflateInit2(&stream, MAX_WBITS + with_gzip_header) != Z_OK) return Unpacked::damaged;
  const int status = inflate(&stream, Z_FINISH);
  inflateEnd(&stream);
  room = room.first(stream.total_out);
  return status == Z_STREAM_END  ? Unpacked::whole
         : stream.avail_out == 0 ? Unpacked::too_large
                                 : Unpacked::damaged;
}

struct Format {
  std::string_view magic;
  decltype(unpack_xz)* unpack;
};

const Format* format_of(Packed start) {
  static constexpr std::array<Format, 3> formats = {{{"\xfd"
                                                      "7zXZ",
                                                      unpack_xz},
                                                     {"\x28\xb5\x2f\xfd", unpack_zstd},
                                                     {"\x1f\x8b\x08", unpack_gzip}}};
  const std::string_view text(reinterpret_cast<const char*>(start.data()), start.size());
  const auto* const found = std::ranges::find_if(
      formats, [&](const Format& each) { return text.starts_with(each.magic); });
  return found != formats.end() ? found : nullptr;
}

}  // namespace

bool is_packed(Packed start) { return format_of(start) != nullptr; }

// Not every format states its size, and none can be trusted to. The first try is nearly always
// enough.
std::vector<uint8_t> unpack(Packed packed, size_t max_size) {
  const Format* const format = format_of(packed);
  Unpacked result = format != nullptr ? Unpacked::too_large : Unpacked::damaged;
  for (size_t size = 2 * packed.size(); result == Unpacked::too_large;) {
    size = std::min(4 * size, max_size);
    std::vector<uint8_t> bytes(size);
    std::span room(bytes);
    result = format->unpack(packed, room);
    if (result == Unpacked::whole) {
      bytes.resize(room.size());
      return bytes;
    }
    if (size == max_size) break;
  }
  return {};
}

}  // namespace iptng::elf
