// The machine code of BPF programs, which perf keeps in the header.
#pragma once

#include <vector>

#include "perf/fields.hpp"

namespace iptng::perf {

struct BpfFunction {
  uint32_t program;  // Its id.
  uint32_t size;
  uint64_t address;
  uint64_t offset;  // In BpfPrograms::code.
};

struct BpfPrograms {
  // Adds those of the feature. Returns false if it is damaged, and keeps what came before.
  [[nodiscard]] bool read(ByteSpan feature);

  std::vector<uint8_t> code;
  std::vector<BpfFunction> functions;
};

}  // namespace iptng::perf
