// The packet decoder, the encoder and the search for PSBs.
#include "support/packets.hpp"

#include <memory>

#include "fuzzer.hpp"
#include "packet/psb_search.hpp"
#include "support/simulation.hpp"

namespace iptng::fuzz {
namespace {

using Decoder = std::unique_ptr<pt_packet_decoder, decltype(&pt_pkt_free_decoder)>;

int decode_at(const Decoder& decoder, uint64_t offset, pt_packet& packet) {
  require(pt_pkt_sync_set(decoder.get(), offset) == 0, "any offset in the trace can be set");
  return pt_pkt_next(decoder.get(), &packet, sizeof packet);
}

// Empty if the encoder refuses it.
Bytes encode(const pt_packet& packet) {
  const Bytes room(max_packet_size);
  const pt_config config = config_for(room);
  pt_encoder* const encoder = pt_alloc_encoder(&config);
  const int size = pt_enc_next(encoder, &packet);
  pt_free_encoder(encoder);
  require(size != -pte_eos, "every packet fits the largest size");
  return {room.begin(), room.begin() + std::max(size, 0)};
}

// With nothing behind it, a packet is parsed carefully.
bool is_exactly(const Bytes& bytes, const pt_packet& expected) {
  const pt_config config = config_for(bytes);
  pt_packet packet;
  return decode_at({pt_pkt_alloc_decoder(&config), pt_pkt_free_decoder}, 0, packet) ==
             std::ssize(bytes) &&
         fields(packet) == fields(expected);
}

void check_packets(const pt_config& config) {
  const Decoder decoder(pt_pkt_alloc_decoder(&config), pt_pkt_free_decoder);
  for (Position at = config.begin; at != config.end;) {
    pt_packet packet;
    const int size = decode_at(decoder, static_cast<uint64_t>(at - config.begin), packet);
    if (size > config.end - at) return require(config.errata.skz84, "only junk may be cut off");
    require(size != 0, "no packet is empty");
    if (size > 0 && !config.errata.skd007 && !config.errata.skz84) {
      require(is_exactly({at, at + size}, packet), "the table agrees with the careful parser");
      require(is_exactly(encode(packet), packet), "a packet can be encoded and decoded again");
    }
    at += std::max(size, 1);
  }
}

void check_searches(const pt_config& config, size_t start) {
  const std::vector<Position> points = sync_points(config);
  const Position from = config.begin + start;
  for (const WordScanner scan : word_scanners()) {
    std::vector<Position> found;
    for (Position at = from; (at = find_psb_forward(config, at, scan)) != nullptr; ++at) {
      found.push_back(at);
    }
    require(found == std::vector(std::ranges::lower_bound(points, from), points.end()),
            "every scanner finds every sync point");
  }
  std::vector<Position> found;
  for (Position at = config.end; (at = find_psb_backward(config, at)) != nullptr;) {
    found.insert(found.begin(), at);
  }
  require(found == points, "searching backward visits each sync point once");
}

struct Settings {
  uint8_t search_start;
  uint8_t errata;
  pt_packet to_encode;
};

}  // namespace

std::vector<Bytes> seeds() {
  std::mt19937 random(1);
  const Program program(random, 50);
  std::vector<Bytes> seeds;
  while (seeds.size() < 40) {
    const Trace trace = record(program, random, 60, Manner::erratic).trace;
    seeds.push_back(join({bytes_of(Settings{}), trace.bytes()}));
  }
  return seeds;
}

void check(Input input) {
  const auto settings = input.value<Settings>();
  const Bytes trace = input.part();
  pt_config config = config_for(trace);
  config.errata.skd007 = has_bit(settings.errata, 0);
  config.errata.skz84 = has_bit(settings.errata, 1);
  check_packets(config);
  check_searches(config, std::min<size_t>(settings.search_start, trace.size()));
  encode(settings.to_encode);
}

}  // namespace iptng::fuzz
