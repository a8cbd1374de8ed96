#pragma once

#include <algorithm>
#include <span>

#include "perf/record.hpp"
#include "platform/file.hpp"

namespace iptng::perf {

enum class BodyDefect {
  none,
  too_short,         // The bytes end within the fields of fixed size.
  no_room_for_name,  // The same, in a body that ends in a name.
  unterminated_name,
};

// The text in `bytes`, up to their end or a NUL.
inline std::string_view text_in(ByteSpan bytes) {
  const auto length = static_cast<size_t>(std::ranges::find(bytes, 0) - bytes.begin());
  return {reinterpret_cast<const char*>(bytes.data()), length};
}

// Reads little-endian fields in turn. Past the end they are zero, so one check serves for all.
// A braced list is evaluated from left to right, which lets a struct be read in one expression.
class Fields {
 public:
  explicit Fields(ByteSpan bytes) : bytes_(bytes) {}

  uint16_t u16() { return static_cast<uint16_t>(take(2)); }
  uint32_t u32() { return static_cast<uint32_t>(take(4)); }
  int32_t s32() { return static_cast<int32_t>(take(4)); }
  uint64_t u64() { return take(8); }
  Thread thread() { return {u32(), u32()}; }

  // `count` items of `size` bytes each, or none if they are not all there.
  ByteSpan bytes(uint64_t count, size_t size = 1) {
    if (count > rest().size() / size) {
      defect_ = BodyDefect::too_short;
      skip_rest();
      return {};
    }
    const ByteSpan items = rest().first(count * size);
    position_ += items.size();
    return items;
  }

  // Text that ends in a NUL and is padded to 8 bytes.
  std::string_view name() {
    if (defect_ != BodyDefect::none) {
      defect_ = BodyDefect::no_room_for_name;
      return {};
    }
    const std::string_view text = text_in(rest());
    if (text.size() == rest().size()) defect_ = BodyDefect::unterminated_name;
    position_ += (text.size() / 8 + 1) * 8;
    return text;
  }

  // Text that follows its size.
  std::string_view string() { return text_in(bytes(u32())); }

  void skip_rest() { position_ = bytes_.size(); }

  [[nodiscard]] ByteSpan rest() const { return bytes_.subspan(std::min(position_, bytes_.size())); }
  [[nodiscard]] bool has(size_t size) const { return position_ + size <= bytes_.size(); }
  [[nodiscard]] size_t position() const { return position_; }
  [[nodiscard]] BodyDefect defect() const { return defect_; }
  [[nodiscard]] bool ok() const { return defect_ == BodyDefect::none; }

 private:
  uint64_t take(size_t size) {
    uint64_t value = 0;
    if (has(size)) {
      for (size_t i = 0; i < size; ++i) value |= uint64_t{bytes_[position_ + i]} << 8 * i;
    } else {
      defect_ = BodyDefect::too_short;
    }
    position_ += size;
    return value;
  }

  ByteSpan bytes_;
  size_t position_ = 0;
  BodyDefect defect_ = BodyDefect::none;
};

}  // namespace iptng::perf
