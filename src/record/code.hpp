// The code of a recorded process, in the blocks into which the engine cuts it.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "perf/record.hpp"
#include "x86/instruction.hpp"

namespace iptng::record {

// An x86-64 ELF file.
struct Binary {
  struct Segment {
    uint64_t address;  // At link time. All three are whole pages.
    uint64_t offset;
    uint64_t size;
  };

  // Null if the file cannot be read, or is something else.
  static std::shared_ptr<const Binary> load(const std::string& path);

  std::string path;
  std::string build_id;  // Raw bytes, or none.
  perf::Mmap::Details details;
  std::vector<Segment> segments;  // The executable ones.
  std::span<const uint8_t> bytes;
  std::shared_ptr<void> owner;  // Of `bytes`.
};

struct Mapping {
  std::shared_ptr<const Binary> binary;
  Binary::Segment segment;  // At its run-time address.
};

// Instructions of which only the last may branch.
struct Block {
  uint64_t begin = 0;
  uint64_t last = 0;  // The address of the last instruction.
  uint32_t count = 0;
  x86::Instruction end;  // The last instruction.
  bool repeats = false;  // It is a string instruction with a REP prefix.
};

class AddressSpace {
 public:
  // Replaces what it overlaps.
  void map(const Mapping& mapping);
  void unmap(uint64_t address, uint64_t size);

  // The block that the engine makes at `address`. It is empty if no file has code there.
  const Block& block_at(uint64_t address);

  // How many instructions of `block` precede the one at `address`, if it has one there.
  [[nodiscard]] std::optional<uint32_t> index_in(const Block& block, uint64_t address) const;

 private:
  [[nodiscard]] std::span<const uint8_t> bytes_at(uint64_t address) const;
  [[nodiscard]] Block decode(uint64_t address, uint64_t stop = 0) const;

  std::map<uint64_t, Mapping> mappings_;        // By their end.
  std::unordered_map<uint64_t, Block> blocks_;  // By address. Any change of mappings drops them.
};

}  // namespace iptng::record
