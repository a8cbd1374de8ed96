// Instruction lengths: against Zydis, and against the same bytes cut short.
#include "fuzzer.hpp"
#include "support/simulation.hpp"
#include "support/x86_oracle.hpp"

namespace iptng::fuzz {

std::vector<Bytes> seeds() {
  std::mt19937 random(1);
  std::vector<Bytes> seeds;
  while (seeds.size() < 40) seeds.push_back(Program(random, 3).bytes);
  return seeds;
}

void check(Input input) {
  const Bytes bytes = input.part();
  for (const pt_exec_mode mode : {ptem_unknown, ptem_16bit, ptem_32bit, ptem_64bit}) {
    if (mode != ptem_unknown) Oracle(mode).check(bytes);
    const uint8_t size = x86::decode(bytes, mode).size;
    if (size == 0) continue;
    require(size <= pt_max_insn_size && size <= bytes.size(), "an instruction fits its bytes");
    require(x86::decode(Bytes(bytes.begin(), bytes.begin() + size), mode).size == size,
            "the bytes behind an instruction do not matter");
    require(x86::decode(Bytes(bytes.begin(), bytes.begin() + size - 1), mode).size == 0,
            "an instruction needs all its bytes");
  }
}

}  // namespace iptng::fuzz
