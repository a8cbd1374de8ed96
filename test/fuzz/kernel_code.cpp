// The kernel's code as recordings and distributions keep it: BPF programs and compressed modules.
#include <lzma.h>
#include <zstd.h>

#include "elf/unpack.hpp"
#include "fuzzer.hpp"
#include "perf/bpf.hpp"
#include "support/blob.hpp"

namespace iptng::fuzz {

std::vector<Bytes> seeds() {
  Blob info = Blob{}.put(0, 7, uint64_t{0}, 5, 0, uint64_t{0});
  info.resize(104);
  info.put(2, 2).words({8, 24});
  const Blob programs = Blob{}
                            .put(1, 128, 32, uint64_t{1 | 8 | 16})
                            .bytes(info)
                            .padded(hex("90 90 c3 90 c3"))
                            .words({0x1000, 0x2000})
                            .put(3, 2);

  Bytes xz(1024);
  size_t size = 0;
  require(lzma_easy_buffer_encode(0, LZMA_CHECK_NONE, nullptr, programs.data(), programs.size(),
                                  xz.data(), &size, xz.size()) == LZMA_OK,
          "a seed can be made");
  xz.resize(size);
  Bytes zstd(1024);
  zstd.resize(ZSTD_compress(zstd.data(), zstd.size(), programs.data(), programs.size(), 1));
  const Bytes gzip = hex("1f 8b 08 00 00 00 00 00 00 03 4b 04 00 43 be b7 e8 01 00 00 00");
  return {join({programs, xz}), join({programs, zstd}), join({programs, gzip})};
}

void check(Input input) {
  const Bytes feature = input.part();
  perf::BpfPrograms programs;
  (void)programs.read(feature);
  require(programs.code.size() <= feature.size(), "programs are no larger than their feature");
  for (const perf::BpfFunction& function : programs.functions) {
    require(function.offset + function.size <= programs.code.size(), "a function has its code");
  }

  constexpr size_t max_size = 1 << 16;
  const Bytes packed = input.part();
  const Bytes unpacked = elf::unpack(packed, max_size);
  require(unpacked.size() <= max_size, "a module keeps to its bound");
  require(unpacked.empty() || elf::is_packed(packed), "only what is packed is unpacked");
  require(unpacked.size() < 2 || elf::unpack(packed, unpacked.size() - 1).empty(),
          "a module is whole or absent");
}

}  // namespace iptng::fuzz
