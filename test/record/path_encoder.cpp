#include "recorder/path_encoder.hpp"

#include <algorithm>

#include "packet/last_ip.hpp"
#include "packet/packet_decoder.hpp"
#include "support/catch.hpp"
#include "support/packets.hpp"
#include "support/trace.hpp"

namespace iptng::test {

TEST_CASE("the first sixteen bytes that look like a PSB are one") {
  record::Settings settings;
  settings.psb_period = 1;
  uint64_t now = record::virtual_clock::start;
  const record::Block jump = record::Block::decode(0x1000, hex("ffe0"));
  record::PathEncoder encoder(settings, now);
  encoder.enable(0x1000);
  encoder.leave(jump, 0x8202);  // Its TIP ends in 02 82, and a PSB is due.

  const Bytes trace(encoder.bytes().begin(), encoder.bytes().end());
  const auto psbs = sync_points(config_for(trace));
  REQUIRE(psbs.size() == 2);
  const auto found = std::search(trace.begin() + 16, trace.end(), psbs[0], psbs[0] + 16);
  CHECK(found - trace.begin() == psbs[1] - trace.data());
}

TEST_CASE("the inline packets are those that the library decodes") {
  Bytes trace(record::PacketWriter::room_needed);
  record::PacketWriter writer{.has_cyc = true, .out = trace.data()};
  const std::vector<uint64_t> counts = {1, 31, 32, 4095, 4096, uint64_t{1} << 40};
  const std::vector<uint64_t> ips = {0, 0xffff, 0x10000, 0x7fff00010000, 0xffffffffff600000};
  for (const uint64_t count : counts) writer.put_cyc(writer.last_cyc + count);
  for (const uint64_t ip : ips) writer.put_ip(ppt_tip, ip);
  trace.resize(static_cast<size_t>(writer.out - trace.data()));

  const pt_config config = config_for(trace);
  PacketDecoder decoder(config);
  REQUIRE(decoder.sync_set(0) == 0);
  pt_packet packet{};
  for (const uint64_t count : counts) {
    REQUIRE(decoder.next(packet) > 0);
    CHECK(packet.payload.cyc.value == count);
  }
  LastIp last;
  for (const uint64_t ip : ips) {
    REQUIRE(decoder.next(packet) > 0);
    last.update(packet.payload.ip);
    CHECK(last.address() == ip);
  }
}

}  // namespace iptng::test
