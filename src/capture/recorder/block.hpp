// The pieces in which a recorded process runs its code.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "platform/file.hpp"
#include "x86/instruction.hpp"

namespace iptng::record {

// Instructions that the engine runs as one piece. Only the last may branch.
struct Block {
  // Why a block needs a look before it runs.
  enum class Flag : uint8_t {
    none,
    displaced,  // It is generated code, and the recording has had other code in its place since.
    trigger,    // It starts the function of --trigger.
  };

  // In bytes. The engine's blocks are smaller.
  static constexpr size_t max_size = 2 << 10;

  static Block decode(uint64_t address, ByteSpan code);

  [[nodiscard]] uint64_t following() const { return begin + size; }
  [[nodiscard]] uint64_t last() const { return following() - end.size; }

  [[nodiscard]] bool enters_kernel() const {
    return end.group == x86::Group::system_call || end.group == x86::Group::software_interrupt;
  }

  [[nodiscard]] bool can_lead_to(uint64_t next) const {
    // The host cannot predict which way a branch goes, so that must not decide a jump here.
    const uint64_t distance = next - following();
    return std::min(distance, distance - static_cast<uint64_t>(end.displacement)) == 0 ||
           end.successor > x86::Successor::conditional;
  }

  uint64_t begin = 0;
  x86::Instruction end = {};  // The last instruction.
  uint16_t size = 0;
  uint16_t count = 0;
  Flag flag = Flag::none;
};

// A process's blocks, by the numbers that the tool gives them: in order, from 1. A copy shares the
// memory of those that neither changes, so a fork is cheap.
class BlockTable {
  static constexpr uint32_t page_size = 1024;
  using Page = std::array<Block, page_size>;

 public:
  // It serves until the table changes.
  struct View {
    [[nodiscard]] bool has(uint64_t number) const { return number - 1 < count; }

    // The number must be known.
    const Block& operator[](uint32_t number) const {
      return (*pages[number / page_size])[number % page_size];
    }

    const std::shared_ptr<Page>* pages;
    uint64_t count;
  };

  [[nodiscard]] View view() const { return {pages_.data(), count_}; }
  [[nodiscard]] bool has(uint64_t number) const { return view().has(number); }
  const Block& operator[](uint32_t number) const { return view()[number]; }

  // The number must be known, or the next.
  Block& change(uint32_t number);

 private:
  std::vector<std::shared_ptr<Page>> pages_;
  uint32_t count_ = 0;
};

}  // namespace iptng::record
