// The code of a recorded process, as a decoder of the recording will see it.
//
// The tool sends the bytes of each block, and they are held against that view. Where no file has
// them, because a compiler has made them or the program has patched itself, they go into a window
// of the generated code. So the trace always decodes against the bytes that ran.
#pragma once

#include <functional>

#include "recorder/block.hpp"
#include "recorder/perf_map.hpp"

namespace iptng::record {

struct Mapping {
  uint64_t address;
  uint64_t size;
  uint64_t offset;
  uint32_t protection;
  const CodeFile* file;
};

class AddressSpace {
 public:
  // Called for each mapping that the recording must have before the block runs.
  using Announce = std::function<void(const Mapping&)>;

  AddressSpace(uint32_t pid, GeneratedCode& generated)
      : generated_(&generated), names_(pid, generated) {}

  [[nodiscard]] AddressSpace forked(uint32_t pid) const;

  void map(const Mapping& mapping, std::shared_ptr<const CodeFile> file);
  void unmap(uint64_t start, uint64_t end);

  // `number` must be known to blocks(), or the next.
  void describe(uint32_t number, uint64_t address, ByteSpan code, const Announce& announce);

  // Brings a displaced block back into the view.
  void restore(uint32_t number, const Announce& announce);

  [[nodiscard]] const BlockTable& blocks() const { return blocks_; }
  PerfMap& names() { return names_; }

 private:
  // One of the two is set.
  struct Source {
    std::shared_ptr<const CodeFile> file;
    std::shared_ptr<Window> window;
    uint64_t bias = 0;  // From an address to its offset in `file`.
  };
  using Region = RangeMap<Source>::Range;

  bool bring_into_view(uint64_t address, ByteSpan code, const Announce& announce);
  const Region& add_window(uint64_t address, uint64_t code_end, const Announce& announce);
  void displace(uint64_t start, uint64_t end);

  GeneratedCode* generated_;
  PerfMap names_;
  RangeMap<Source> view_;
  RangeMap<bool> files_;  // Where files are mapped, even if windows cover parts of them.
  BlockTable blocks_;
  // The code of the blocks that are in windows, by address and number.
  std::map<std::pair<uint64_t, uint32_t>, std::vector<uint8_t>> generated_blocks_;
};

}  // namespace iptng::record
