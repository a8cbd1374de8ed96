#include "recorder/path_encoder.hpp"

#include <cassert>

#include "packet/encoder.hpp"

namespace iptng::record {
namespace {

pt_packet packet_of(pt_packet_type type) {
  pt_packet packet{};
  packet.type = type;
  return packet;
}

}  // namespace

PathEncoder::PathEncoder(const Settings& settings, uint64_t& now)
    : settings_(settings),
      now_(now),
      bytes_(PacketWriter::room_needed),
      writer_{.has_cyc = settings.cyc,
              .most_returns = settings.return_compression
                                  ? unsigned{std::tuple_size_v<PacketWriter::Returns>}
                                  : 0,
              .returns = returns_.get(),
              .out = bytes_.data()} {}

void PathEncoder::enable(uint64_t ip) {
  make_room();
  if (position() >= next_psb_) {
    put_header(std::nullopt);
  } else {
    put_time();
  }
  put_mode();
  writer_.put_ip(ppt_tip_pge, ip);
}

void PathEncoder::leave(const Block& block, uint64_t next) {
  make_room();
  writer_.leave(block, next, now_);
  if (block.end.needs_trace() && position() >= next_psb_) put_header(next);
}

size_t PathEncoder::run(const BlockTable& blocks, std::span<const uint32_t> numbers) {
  // A small --max-size should be filled in small steps.
  const uint64_t size = std::min(
      {uint64_t{4096}, settings_.max_size / 64, next_psb_ - std::min(next_psb_, position())});
  make_room(size);
  const uint8_t* const limit = writer_.out + size;
  return settings_.cyc ? run_until<true>(limit, blocks, numbers)
                       : run_until<false>(limit, blocks, numbers);
}

// The compiler must assume that a store of a byte changes any member, so the loop works on copies.
template <bool has_cyc>
size_t PathEncoder::run_until(const uint8_t* limit, const BlockTable& table,
                              std::span<const uint32_t> numbers) {
  PacketWriter writer = writer_;
  writer.has_cyc = has_cyc;
  uint64_t now = now_;
  const BlockTable::View blocks = table.view();
  const Block* block = &blocks[numbers.front()];
  auto number = numbers.begin() + 1;
  for (; number != numbers.end() && blocks.has(*number) && writer.out < limit; ++number) {
    const Block& next = blocks[*number];
    if (next.flag != Block::Flag::none || !block->can_lead_to(next.begin)) [[unlikely]]
      break;
    now += block->count;
    writer.leave(*block, next.begin, now);
    block = &next;
  }
  writer_ = writer;
  now_ = now;
  return static_cast<size_t>(number - numbers.begin() - 1);
}

void PathEncoder::disable() {
  make_room();
  writer_.put_mtcs(now_);
  writer_.put_outcomes();
  writer_.put_cyc(now_);
  put_plain(ppt_tip_pgd);
}

void PathEncoder::interrupt(uint64_t ip) {
  make_room();
  writer_.put_mtcs(now_);
  writer_.put_outcomes();
  writer_.put_ip(ppt_fup, ip);
  disable();
}

void PathEncoder::drop(size_t count) {
  std::memmove(bytes_.data(), bytes_.data() + count, bytes().size() - count);
  writer_.out -= count;
  dropped_ += count;
}

// For `size` bytes, and then for the packets of any one event.
void PathEncoder::make_room(size_t size) {
  const size_t used = bytes().size();
  bytes_.resize(std::max(bytes_.size(), used + size + PacketWriter::room_needed));
  writer_.out = bytes_.data() + used;
}

// PSB+. Nothing is compressed across it.
void PathEncoder::put_header(std::optional<uint64_t> ip) {
  make_room();
  writer_.put_outcomes();
  // If the packet before ends in 02 82, perf starts a snapshot two bytes early, and may crash.
  if (position() != 0) put_plain(ppt_pad);
  next_psb_ = position() + settings_.psb_period;
  writer_.last_ip = PacketWriter::no_ip;
  writer_.return_count = 0;

  put_plain(ppt_psb);
  put_time();
  pt_packet cbr = packet_of(ppt_cbr);
  cbr.payload.cbr.ratio = virtual_clock::bus_ratio;
  put(cbr);
  if (ip) {
    put_mode();
    writer_.put_ip(ppt_fup, *ip);
  }
  put_plain(ppt_psbend);
}

void PathEncoder::put_mode() {
  pt_packet packet = packet_of(ppt_mode);
  packet.payload.mode.leaf = pt_mol_exec;
  packet.payload.mode.bits.exec.csl = 1;
  put(packet);
}

void PathEncoder::put_time() {
  using namespace virtual_clock;
  if (writer_.last_cyc != 0) writer_.put_cyc(now_);
  writer_.last_cyc = now_;
  pt_packet tsc = packet_of(ppt_tsc);
  tsc.payload.tsc.tsc = now_;
  put(tsc);
  pt_packet tma = packet_of(ppt_tma);
  tma.payload.tma = {static_cast<uint16_t>(now_ / ticks_per_crystal),
                     static_cast<uint16_t>(now_ % ticks_per_crystal)};
  put(tma);
  writer_.next_mtc = (now_ / ticks_per_mtc + 1) * ticks_per_mtc;
}

void PathEncoder::put_plain(pt_packet_type type) { put(packet_of(type)); }

void PathEncoder::put(const pt_packet& packet) {
  pt_config config{};
  config.begin = writer_.out;
  config.end = config.begin + max_packet_size;
  const int size = Encoder(config).next(packet);
  assert(size > 0);
  writer_.out += size;
}

}  // namespace iptng::record
