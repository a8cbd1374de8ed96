#include "buffer/format.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>
#include <span>

namespace iptng::buffer {
namespace {

static_assert(sizeof(Header) == 128 && offsetof(Header, cursor) == 64);

constexpr uint64_t magic = 0x4254'474e'5450'4989;  // "\x89IPTNGTB"
constexpr uint64_t not_noted = UINT64_MAX;

template <class Field>
Field load(const Field& field) {
  return __atomic_load_n(&field, __ATOMIC_ACQUIRE);
}

uint64_t fnv1a(std::span<const std::byte> bytes) {
  uint64_t hash = 0xcbf2'9ce4'8422'2325;
  for (const std::byte byte : bytes) {
    hash = (hash ^ std::to_integer<uint64_t>(byte)) * 0x100'0000'01b3;
  }
  return hash;
}

Header empty_header(const Limits& limits) {
  Header header{};
  header.magic = magic;
  header.version = IPTNG_TRACE_FORMAT_VERSION;
  header.max_size = limits.max_size;
  header.max_record_size = limits.max_record_size;
  header.max_writers = limits.max_writers;
  header.alignment = limits.alignment;
  header.checksum = fnv1a(std::as_bytes(std::span(&header, 1)).first(offsetof(Header, checksum)));
  header.final_size = not_noted;
  return header;
}

}  // namespace

bool Limits::possible() const {
  return max_record_size != 0 && max_record_size <= max_size && max_writers != 0 &&
         std::has_single_bit(alignment) && max_size <= UINT64_MAX - header_room() &&
         max_record_size <= (UINT64_MAX - max_size) / max_writers;
}

uint64_t Limits::header_room() const { return std::max<uint64_t>(sizeof(Header), alignment); }

void write_header(Header& header, const Limits& limits) {
  const Header empty = empty_header(limits);
  constexpr size_t rest = sizeof empty.magic;
  std::memcpy(reinterpret_cast<std::byte*>(&header) + rest,
              reinterpret_cast<const std::byte*>(&empty) + rest, sizeof empty - rest);
  __atomic_store_n(&header.magic, empty.magic, __ATOMIC_RELEASE);
}

int read_limits(const Header& header, Limits& limits) {
  if (load(header.magic) != magic) return -iptng_trace_bad_magic;
  if (load(header.version) != IPTNG_TRACE_FORMAT_VERSION) return -iptng_trace_bad_version;
  limits = {load(header.max_size), load(header.max_record_size), load(header.max_writers),
            load(header.alignment)};
  const auto is_zero = [](const auto& field) { return load(field) == 0; };
  const bool intact = load(header.checksum) == empty_header(limits).checksum &&
                      is_zero(header.reserved0) && std::ranges::all_of(header.reserved1, is_zero);
  return intact && limits.possible() ? 0 : -iptng_trace_damaged;
}

std::optional<Fill> read_fill(const Header& header, const Limits& limits) {
  // The reverse of the writers' order, so that the cursor is never older than what it caused.
  const uint64_t closed = load(header.closed);
  const uint64_t final_size = load(header.final_size);
  const uint64_t cursor = load(header.cursor);

  if (cursor <= limits.max_size) {
    if (closed != 0 || final_size != not_noted) return std::nullopt;
    return Fill{.size = cursor, .truncated = false};
  }
  if (closed > 1 || cursor > limits.max_cursor()) return std::nullopt;

  // The trace may have filled since the first look.
  const uint64_t size = load(header.final_size);
  if (size == not_noted) return Fill{.size = std::nullopt, .truncated = true};
  const bool left_no_room =
      size <= limits.max_size && limits.max_size - size < limits.max_record_size;
  if (!left_no_room) return std::nullopt;
  return Fill{.size = size, .truncated = true};
}

}  // namespace iptng::buffer
