#include "perf/bpf.hpp"

#include "perf/failure.hpp"

namespace iptng::perf {
namespace {

// One of the arrays of a program. Its pointer in `info` has become an offset in `data`.
struct Array {
  unsigned bit;  // Of those that say which arrays are there.
  size_t pointer_at;
  size_t count_at;
  size_t item_size;
};

// The offsets are those of struct bpf_prog_info.
constexpr size_t id_at = 4;
constexpr size_t least_info_size = 128;
constexpr Array machine_code{0, 24, 16, 1};
constexpr Array function_addresses{3, 112, 104, 8};
constexpr Array function_sizes{4, 120, 108, 4};

}  // namespace

bool BpfPrograms::read(ByteSpan feature) {
  Fields in(feature);
  for (uint32_t left = in.u32(); left != 0 && in.ok(); --left) {
    const uint32_t info_size = in.u32();
    const uint32_t data_size = in.u32();
    const uint64_t arrays = in.u64();
    const ByteSpan info = in.bytes(info_size);
    const ByteSpan data = in.bytes(data_size);
    if (info.size() < least_info_size) continue;  // An old kernel does not say where the code is.

    bool is_whole = true;
    const auto items_of = [&](const Array& array) {
      if ((arrays >> array.bit & 1) == 0) return ByteSpan();
      Fields items(data);
      items.bytes(Fields(info.subspan(array.pointer_at)).u64());
      const ByteSpan found =
          items.bytes(Fields(info.subspan(array.count_at)).u32(), array.item_size);
      is_whole &= items.ok();
      return found;
    };
    Fields bytes(items_of(machine_code));
    Fields addresses(items_of(function_addresses));
    Fields sizes(items_of(function_sizes));
    if (!is_whole) return false;

    // A program that was not compiled has no code.
    const uint32_t id = Fields(info.subspan(id_at)).u32();
    while (bytes.has(1) && addresses.has(8) && sizes.has(4)) {
      const ByteSpan function = bytes.bytes(sizes.u32());
      if (!bytes.ok()) return false;
      max_binaries.check(functions.size() + 1);
      max_feature_size.check(code.size() + function.size());
      functions.push_back(
          {id, static_cast<uint32_t>(function.size()), addresses.u64(), code.size()});
      code.insert(code.end(), function.begin(), function.end());
    }
  }
  return in.ok();
}

}  // namespace iptng::perf
