#pragma once

#include <optional>

#include "code/arena.hpp"
#include "code/memory.hpp"
#include "code/run.hpp"

namespace iptng {

// Room in which a run is decoded, before its size is known. It is large, and touched only as far as
// a run needs it: make it with std::make_unique_for_overwrite.
class RunDraft {
 public:
  // Decodes the run at `ip` of a section. It ends where it leaves the area.
  void decode(const MemoryArea& area, uint64_t ip, pt_exec_mode mode, RunShape shape);

  // Decodes the run at `ip` of callback memory, asking only for addresses that it passes. Gives up
  // and returns false if it arrives at `stop`, or at code that the callback may yet supply.
  bool decode(Memory& memory, uint64_t ip, pt_exec_mode mode, RunShape shape,
              std::optional<uint64_t> stop);

  [[nodiscard]] const std::array<Link, 2>& next() const { return run_.next; }

  // For callback memory: whether `run` was decoded from the same bytes.
  [[nodiscard]] bool equals(const Run& run) const;

  // Throws std::bad_alloc.
  const Run& copy_to(Arena& arena) const;

 private:
  struct Decoded {
    x86::Instruction insn;
    std::span<const uint8_t> bytes;  // At least the instruction's.
  };

  template <bool with_steps, bool with_pieces, class Decode>
  void walk(const MemoryArea& area, uint64_t ip, RunShape shape, Decode decode);
  void add_step(uint64_t ip, const Decoded& decoded);
  bool add_to_piece(uint64_t ip, uint8_t size);
  [[nodiscard]] Link link_to(uint64_t address) const {
    return {address, range_.contains(address) ? &unlinked : &elsewhere};
  }

  Run run_{.kind = Run::Kind::irregular};
  AddressRange range_;
  size_t step_count_ = 0;
  size_t byte_count_ = 0;
  std::array<uint64_t, UINT8_MAX> calls_;
  std::array<Piece, UINT8_MAX> pieces_;
  std::array<Step, Run::max_steps> steps_;
  std::array<uint8_t, Run::max_steps * pt_max_insn_size + Run::byte_padding> bytes_;
};

}  // namespace iptng
