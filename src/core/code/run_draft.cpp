#include "code/run_draft.hpp"

#include <algorithm>
#include <cstring>

namespace iptng {

void RunDraft::add_step(uint64_t ip, const Decoded& decoded) {
  const x86::Instruction& insn = decoded.insn;
  steps_[step_count_++] = {.distance = static_cast<int32_t>(ip - run_.ip),
                           .offset = static_cast<uint16_t>(byte_count_),
                           .size = insn.size,
                           .iclass = static_cast<uint8_t>(insn.iclass)};
  if (decoded.bytes.size() >= 16) {
    std::memcpy(&bytes_[byte_count_], decoded.bytes.data(), 16);
  } else {
    std::memcpy(&bytes_[byte_count_], decoded.bytes.data(), insn.size);
  }
  byte_count_ += insn.size;
}

bool RunDraft::add_to_piece(uint64_t ip, uint8_t size) {
  if (run_.piece_count != 0) {
    Piece& last = pieces_[run_.piece_count - 1];
    if (ip > last.address && ip - last.address == last.size &&
        last.size + size <= Piece::max_size) {
      last.size += size;
      return true;
    }
  }
  if (run_.piece_count == pieces_.size()) return false;
  pieces_[run_.piece_count++] = {ip, static_cast<uint32_t>(byte_count_), size};
  return true;
}

// The run starts out as irregular, and stays so if this returns early.
template <bool with_steps, bool with_pieces, class Decode>
void RunDraft::walk(const MemoryArea& area, uint64_t ip, RunShape shape, Decode decode) {
  run_ = {.ip = ip, .isid = area.isid, .kind = Run::Kind::irregular};
  range_ = area.range;
  step_count_ = byte_count_ = 0;
  const uint64_t start = ip;
  uint64_t reach = 0;
  for (size_t count = 1; count <= Run::max_steps; ++count) {
    const Decoded decoded = decode(ip);
    const x86::Instruction& insn = decoded.insn;
    // Tracing can end at a write to CR3, and what follows may then be in another address space.
    if (insn.size == 0 || insn.group == x86::Group::mov_to_cr3) return;
    reach = std::max(reach, std::min(ip - start, start - ip));
    if (with_pieces && !add_to_piece(ip, insn.size)) return;
    if (with_steps) add_step(ip, decoded);
    if (insn.pushes_return_address()) {
      if (run_.call_count == calls_.size()) return;
      calls_[run_.call_count++] = insn.following(ip);
    }
    const bool complete = insn.needs_trace() || shape.ends_after(insn);
    if (!complete && area.range.contains(insn.target(ip))) {
      ip = insn.target(ip);
      continue;
    }
    // A block ends with its section, but may go on from callback memory into one.
    if (reach > INT32_MAX || (!complete && with_pieces)) return;
    run_.kind = with_pieces ? Run::Kind::in_callback : Run::Kind::in_section;
    run_.end_ip = ip;
    run_.ninsn = static_cast<uint16_t>(count);
    run_.iclass = insn.iclass;
    run_.exit = insn.successor;
    run_.reach = static_cast<uint32_t>(reach);
    run_.next = {link_to(insn.following(ip)), link_to(insn.target(ip))};
    return;
  }
}

void RunDraft::decode(const MemoryArea& area, uint64_t ip, pt_exec_mode mode, RunShape shape) {
  const auto decode_at = [&](uint64_t address) {
    const std::span<const uint8_t> bytes = area.bytes_at(address);
    return Decoded{x86::decode(bytes, mode), bytes};
  };
  if (shape.with_steps) {
    walk<true, false>(area, ip, shape, decode_at);
  } else {
    walk<false, false>(area, ip, shape, decode_at);
  }
}

bool RunDraft::decode(Memory& memory, uint64_t ip, pt_exec_mode mode, RunShape shape,
                      std::optional<uint64_t> stop) {
  // One answer of the callback usually holds several instructions.
  std::array<uint8_t, pt_max_insn_size> window{};
  std::span<const uint8_t> unread;
  uint64_t unread_address = 0;
  bool stopped = false;
  walk<true, true>(memory.area(), ip, shape, [&](uint64_t address) {
    stopped = address == stop;
    if (stopped) return Decoded{};
    x86::Instruction insn;
    if (address == unread_address && !unread.empty()) insn = x86::decode(unread, mode);
    if (insn.size == 0) {
      const int count = memory.read_callback(address, window);
      stopped = count < 0;
      unread = std::span(window).first(static_cast<size_t>(std::max(count, 0)));
      insn = x86::decode(unread, mode);
    }
    const Decoded decoded{insn, unread};
    unread = unread.subspan(insn.size);
    unread_address = insn.following(address);
    return decoded;
  });
  if (run_.kind == Run::Kind::in_callback && memory.image().callback().stable) {
    run_.kind = Run::Kind::in_section;
    run_.piece_count = 0;
  }
  return !stopped;
}

bool RunDraft::equals(const Run& run) const {
  return run_.kind == Run::Kind::in_callback && run_.ninsn == run.ninsn &&
         run.steps().back().offset + run.steps().back().size == byte_count_ &&
         std::memcmp(run.bytes(), bytes_.data(), byte_count_) == 0;
}

const Run& RunDraft::copy_to(Arena& arena) const {
  if (run_.kind == Run::Kind::irregular) {
    return *new (arena.allocate(sizeof(Run))) Run{.ip = run_.ip, .kind = run_.kind};
  }
  const size_t piece_size = run_.piece_count * sizeof(Piece);
  const size_t step_size = step_count_ * sizeof(Step);
  const size_t padding = step_count_ != 0 ? Run::byte_padding : 0;
  std::byte* at = arena.allocate(sizeof(Run) + run_.call_count * sizeof(Link) + piece_size +
                                 step_size + byte_count_ + padding);
  const Run& run = *new (at) Run(run_);
  at += sizeof(Run);
  for (const uint64_t address : std::span(calls_).first(run_.call_count)) {
    new (at) Link(link_to(address));
    at += sizeof(Link);
  }
  if (step_count_ == 0) return run;
  std::memcpy(at, pieces_.data(), piece_size);
  std::memcpy(at + piece_size, steps_.data(), step_size);
  // The padding reaches callers, behind an instruction's bytes, so it must not be old heap.
  std::memcpy(at + piece_size + step_size, bytes_.data(), byte_count_);
  std::memset(at + piece_size + step_size + byte_count_, 0, padding);
  return run;
}

}  // namespace iptng
