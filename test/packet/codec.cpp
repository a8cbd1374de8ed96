#include <array>
#include <memory>
#include <random>

#include "support/catch.hpp"
#include "support/packets.hpp"
#include "support/trace.hpp"

namespace iptng::test {
namespace {

using Decoder = std::unique_ptr<pt_packet_decoder, decltype(&pt_pkt_free_decoder)>;
using Encoder = std::unique_ptr<pt_encoder, decltype(&pt_free_encoder)>;

Decoder decoder_at_start(const pt_config& config) {
  Decoder decoder(pt_pkt_alloc_decoder(&config), pt_pkt_free_decoder);
  REQUIRE(pt_pkt_sync_set(decoder.get(), 0) == 0);
  return decoder;
}

uint64_t offset_of(const Decoder& decoder) {
  uint64_t offset = 0;
  REQUIRE(pt_pkt_get_offset(decoder.get(), &offset) == 0);
  return offset;
}

int decode_first(const pt_config& config, pt_packet& packet) {
  return pt_pkt_next(decoder_at_start(config).get(), &packet, sizeof packet);
}

int status_of(const Bytes& bytes) {
  pt_packet packet;
  return decode_first(config_for(bytes), packet);
}

int encode(const pt_packet& packet, size_t room) {
  const Bytes bytes(room);
  const pt_config config = config_for(bytes);
  return pt_enc_next(Encoder(pt_alloc_encoder(&config), pt_free_encoder).get(), &packet);
}

pt_packet random_packet(std::mt19937_64& random) {
  const auto bits = [&](uint64_t count) { return count == 0 ? 0 : random() >> (64 - count); };
  const auto byte = [&](uint64_t count) { return static_cast<uint8_t>(bits(count)); };
  const auto word = [&](uint64_t count) { return static_cast<uint16_t>(bits(count)); };
  const auto flag = [&] { return bits(1) != 0; };
  pt_packet packet{
      static_cast<pt_packet_type>(ppt_pad + random() % (ppt_trig - ppt_pad + 1)), 0, {}};
  auto& p = packet.payload;
  const bool either = flag();
  switch (packet.type) {
    case ppt_fup:
    case ppt_tip:
    case ppt_tip_pge:
    case ppt_tip_pgd: {
      constexpr std::array<std::pair<int, uint64_t>, 6> forms = {
          {{0, 0}, {1, 16}, {2, 32}, {3, 48}, {4, 48}, {6, 64}}};
      const auto [compression, size] = forms[random() % forms.size()];
      p.ip = {static_cast<pt_ip_compression>(compression), bits(size)};
      break;
    }
    case ppt_tnt_8:
    case ppt_tnt_64:
      p.tnt.bit_size = static_cast<uint8_t>(1 + random() % (packet.type == ppt_tnt_8 ? 6 : 47));
      p.tnt.payload = bits(p.tnt.bit_size);
      break;
    case ppt_mode:
      p.mode = either ? pt_packet_mode{pt_mol_tsx, {.tsx = {flag(), flag()}}}
                      : pt_packet_mode{pt_mol_exec, {.exec = {flag(), flag(), flag()}}};
      break;
    case ppt_pip: p.pip = {bits(47) << 5, flag()}; break;
    case ppt_vmcs: p.vmcs = {bits(40) << 12}; break;
    case ppt_cbr: p.cbr = {byte(8)}; break;
    case ppt_tsc: p.tsc = {bits(56)}; break;
    case ppt_tma: p.tma = {word(16), word(9)}; break;
    case ppt_mtc: p.mtc = {byte(8)}; break;
    case ppt_cyc: p.cyc = {bits(random() % 62)}; break;
    case ppt_mnt: p.mnt = {bits(64)}; break;
    case ppt_exstop: p.exstop = {flag()}; break;
    case ppt_mwait:
      p.mwait = {static_cast<uint32_t>(bits(32)), static_cast<uint32_t>(bits(32))};
      break;
    case ppt_pwre: p.pwre = {byte(4), byte(4), flag()}; break;
    case ppt_pwrx: p.pwrx = {byte(4), byte(4), flag(), flag(), flag()}; break;
    case ppt_ptw: p.ptw = {bits(either ? 64 : 32), static_cast<uint8_t>(either), flag()}; break;
    case ppt_cfe: p.cfe = {static_cast<pt_cfe_type>(bits(4)), byte(8), flag()}; break;
    case ppt_evd: p.evd = {static_cast<pt_evd_type>(bits(2)), bits(64)}; break;
    case ppt_trig: p.trig = {byte(8), word(either ? 16 : 0), flag(), either, flag()}; break;
    default: break;
  }
  return packet;
}

}  // namespace

TEST_CASE("encoding and then decoding gives the same packets") {
  std::mt19937_64 random(1);
  std::vector<pt_packet> packets(20000);
  Trace trace;
  for (pt_packet& packet : packets) trace.packet(packet = random_packet(random));

  const Decoder decoder = decoder_at_start(trace.config());
  pt_packet decoded;
  for (const pt_packet& packet : packets) {
    const int size = pt_pkt_next(decoder.get(), &decoded, sizeof decoded);
    REQUIRE(size == decoded.size);
    REQUIRE(fields(decoded) == fields(packet));
  }
  CHECK(pt_pkt_next(decoder.get(), &decoded, sizeof decoded) == -pte_eos);
  CHECK(offset_of(decoder) == trace.bytes().size());
}

TEST_CASE("packets have the layouts of the manual") {
  CHECK(Trace{}.tnt("tnt").bytes() == hex("1a"));
  CHECK(Trace{}.tnt("tnnnnnt").bytes() == hex("02 a3 c1 00 00 00 00 00"));
  CHECK(Trace{}.tip(0x1122334455667788).bytes() == hex("cd 88 77 66 55 44 33 22 11"));
  CHECK(Trace{}.pge({}).pgd({}).fup({}).bytes() == hex("11 01 1d"));
  CHECK(Trace{}.mode(ptem_32bit, true).tsx(false, true).bytes() == hex("99 06 99 22"));
  CHECK(Trace{}.pip(0xa000, true).bytes() == hex("02 43 01 0a 00 00 00 00"));
  CHECK(Trace{}.vmcs(0xabc000).bytes() == hex("02 c8 bc 0a 00 00 00"));
  CHECK(Trace{}.tsc(0x1234).mtc(7).cbr(9).bytes() == hex("19 34120000000000 59 07 02 03 09 00"));
  CHECK(Trace{}.tma(0x1234, 0x156).bytes() == hex("02 73 34 12 00 56 01"));
  CHECK(Trace{}.cyc(0).cyc(32).cyc(0x1234).bytes() == hex("03  07 02  a7 23 02"));
  CHECK(Trace{}.exstop(true).pwre().pwrx().bytes() == hex("02e2 02220020 02a2 12 01 000000"));
  CHECK(Trace{}.mwait().bytes() == hex("02 c2 20000000 01000000"));
  CHECK(Trace{}.ptw(5, true).bytes() == hex("02 b2 0500000000000000"));
  CHECK(Trace{}.mnt(5).bytes() == hex("02 c3 88 0500000000000000"));
  CHECK(Trace{}.cfe(pt_cfe_intr, true, 14).bytes() == hex("02 13 81 0e"));
  CHECK(Trace{}.evd(pt_evd_vmxr, 5).bytes() == hex("02 53 02 0500000000000000"));
  CHECK(Trace{}.trig(0x102).trig({}).bytes() == hex("d9 40 01 02 01  d9 00 01"));
}

TEST_CASE("a packet that is cut off ends the trace at its first byte") {
  std::mt19937_64 random(2);
  for (int i = 0; i < 500; ++i) {
    const Bytes whole = Trace{}.packet(random_packet(random)).bytes();
    for (auto end = whole.begin(); end != whole.end(); ++end) {
      const Bytes cut(whole.begin(), end);
      const Decoder decoder = decoder_at_start(config_for(cut));
      pt_packet packet;
      REQUIRE(pt_pkt_next(decoder.get(), &packet, sizeof packet) == -pte_eos);
      REQUIRE(offset_of(decoder) == 0);
    }
  }
}

TEST_CASE("malformed packets are refused") {
  CHECK(status_of(hex("05")) == -pte_bad_opc);
  CHECK(status_of(hex("02 63 00")) == -pte_bad_opc);
  CHECK(status_of(hex("02 c3 87")) == -pte_bad_opc);
  CHECK(status_of(hex("ad")) == -pte_bad_packet);
  CHECK(status_of(hex("02 52")) == -pte_bad_packet);
  CHECK(status_of(hex("99 40")) == -pte_bad_packet);
  CHECK(status_of(hex("02 a3 01 00 00 00 00 00")) == -pte_bad_packet);
  CHECK(status_of(hex("02 73 00 00 01 00 00")) == -pte_bad_packet);
  CHECK(status_of(hex("0282 0282 0282 0282 0282 0282 0282 0283")) == -pte_bad_packet);
  CHECK(status_of(hex("ff ff ff ff ff ff ff ff ff")) == -pte_eos);
  CHECK(status_of(hex("ff ff ff ff ff ff ff ff ff 00")) == -pte_bad_packet);
}

TEST_CASE("the encoder refuses what has no encoding and what has no room") {
  CHECK(encode({ppt_unknown, 0, {}}, 0) == -pte_bad_opc);
  CHECK(encode({ppt_tip, 0, {.ip = {static_cast<pt_ip_compression>(5), 0}}}, 0) == -pte_invalid);
  CHECK(encode({ppt_tnt_8, 0, {.tnt = {7, 0}}}, 0) == -pte_bad_packet);
  CHECK(encode({ppt_ptw, 0, {.ptw = {0, 4, false}}}, 16) == -pte_internal);
  CHECK(encode({ppt_tnt_64, 0, {.tnt = {200, 0}}}, 8) == -pte_invalid);
  CHECK(encode({ppt_tnt_64, 0, {.tnt = {2, 4}}}, 8) == -pte_invalid);
  CHECK(encode({ppt_tnt_64, 0, {.tnt = {2, 4}}}, 7) == -pte_eos);
  CHECK(encode({ppt_tma, 0, {.tma = {0, 512}}}, 7) == -pte_bad_packet);
  CHECK(encode({ppt_psb, 0, {}}, 15) == -pte_eos);
}

TEST_CASE("the encoder writes where it is set to, and nothing else") {
  const Bytes bytes(6, 0xee);
  const pt_config config = config_for(bytes);
  const Encoder encoder(pt_alloc_encoder(&config), pt_free_encoder);
  const pt_packet ovf{ppt_ovf, 0, {}};
  CHECK(pt_enc_sync_set(encoder.get(), 7) == -pte_eos);
  CHECK(pt_enc_sync_set(encoder.get(), 3) == 0);
  CHECK(pt_enc_next(encoder.get(), &ovf) == 2);
  CHECK(pt_enc_next(encoder.get(), &ovf) == -pte_eos);
  uint64_t offset = 0;
  CHECK(pt_enc_get_offset(encoder.get(), &offset) == 0);
  CHECK(offset == 5);
  CHECK(bytes == hex("ee ee ee 02 f3 ee"));
}

TEST_CASE("a callback decides the size of an unknown packet") {
  const Bytes bytes = hex("05 00 00");
  int answer = 0;
  pt_config config = config_for(bytes);
  config.decode = {[](pt_packet_unknown* unknown, const pt_config*, const uint8_t*, void* context) {
                     unknown->priv = context;
                     return *static_cast<int*>(context);
                   },
                   &answer};
  pt_packet packet;
  const auto with_answer = [&](int value) {
    answer = value;
    return decode_first(config, packet);
  };
  CHECK(with_answer(-77) == -77);
  CHECK(with_answer(256) == -pte_invalid);
  CHECK(with_answer(4) == -pte_eos);
  CHECK(with_answer(3) == 3);
  CHECK(packet.type == ppt_unknown);
  CHECK(packet.payload.unknown.packet == bytes.data());
  CHECK(packet.payload.unknown.priv == &answer);
}

TEST_CASE("skd007 drops the stub of a CYC before an OVF") {
  const Bytes bytes = hex("07 02 f3");
  pt_config config = config_for(bytes);
  config.errata.skd007 = 1;
  const Decoder decoder = decoder_at_start(config);
  pt_packet packet;
  CHECK(pt_pkt_next(decoder.get(), &packet, sizeof packet) == 2);
  CHECK(packet.type == ppt_ovf);
  CHECK(offset_of(decoder) == 3);
}

TEST_CASE("skz84 skips a corrupt TMA, but not beyond the end") {
  const Bytes bytes = hex("02 73 00 00 01 00 00");
  pt_config config = config_for(bytes);
  config.errata.skz84 = 1;
  const Decoder decoder = decoder_at_start(config);
  pt_packet packet;
  CHECK(pt_pkt_next(decoder.get(), &packet, sizeof packet) == 8);
  CHECK(packet.type == ppt_invalid);
  CHECK(offset_of(decoder) == 7);
}

TEST_CASE("a forward sync finds a PSB that a damaged packet has bitten into") {
  const Trace trace = Trace{}.raw("19").psb();
  const Decoder decoder = decoder_at_start(trace.config());
  pt_packet packet;
  CHECK(pt_pkt_next(decoder.get(), &packet, sizeof packet) == 8);
  CHECK(pt_pkt_sync_forward(decoder.get()) == 0);
  CHECK(offset_of(decoder) == 1);
  CHECK(pt_pkt_sync_forward(decoder.get()) == -pte_eos);
  CHECK(pt_pkt_sync_set(decoder.get(), 17) == 0);
  CHECK(pt_pkt_sync_forward(decoder.get()) == -pte_eos);
  CHECK(pt_pkt_sync_backward(decoder.get()) == 0);
  CHECK(offset_of(decoder) == 1);
}

}  // namespace iptng::test
