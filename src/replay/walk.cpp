#include "replay/walk.hpp"

#include "stream/walker.hpp"

namespace iptng::replay {

ByteSpan gather(CodeGraph& graph, uint64_t ip, std::span<uint8_t> bytes) {
  size_t size = 0;
  while (size < bytes.size()) {
    const recording::CodeRegion& region = graph.region_at(ip + size);
    if (region.bytes == nullptr) break;
    const ByteSpan more = region.from(ip + size);
    const size_t count = std::min(more.size(), bytes.size() - size);
    std::copy_n(more.begin(), count, &bytes[size]);
    size += count;
  }
  return {bytes.data(), size};
}

iptng_error Walk::go(CodeGraph& graph, pt_exec_mode mode, iptng_insn& insn, uint64_t& ip,
                     uint64_t until, uint64_t limit) {
  pieces_.clear();
  instructions_ = 0;
  mode_ = mode;
  recording::CodeRegion region;
  std::array<uint8_t, pt_max_insn_size> gathered;
  for (uint64_t count = 0; count < stream::Walker::max_walk;) {
    if (ip == until && until != 0) {
      instructions_ = count;
      return iptng_error_none;
    }
    if (!region.contains(ip)) {
      region = graph.region_at(ip);
      if (region.bytes == nullptr) return iptng_error_no_code;
      pieces_.push_back({ip, 0});
    }
    ByteSpan bytes = region.from(ip);
    x86::Instruction decoded = x86::decode(bytes, mode);
    if (decoded.size == 0) {
      bytes = gather(graph, ip, gathered);
      decoded = x86::decode(bytes, mode);
      if (decoded.size == 0) return iptng_error_no_code;
    }
    last_address_ = ip;
    ++pieces_.back().instructions;
    if (++count == limit || decoded.successor != x86::Successor::following) {
      const iptng_insn described = stream::describe(decoded, bytes);
      if (count == limit || described.branch != iptng_branch_none) {
        insn = described;
        instructions_ = count;
        return iptng_error_none;
      }
    }
    ip += decoded.size;
  }
  return iptng_error_endless_loop;
}

void Walk::count(CodeGraph& graph, bool but_last, bool last, uint64_t weight) const {
  const auto add = [&](uint64_t address, uint64_t instructions) {
    if (instructions != 0) graph.count({graph.locate(address), instructions, mode_}, weight);
  };
  if (!but_last) return add(last_address_, last ? 1 : 0);
  for (const Piece& piece : pieces_) {
    add(piece.address, piece.instructions - (&piece == &pieces_.back() && !last ? 1 : 0));
  }
}

}  // namespace iptng::replay
