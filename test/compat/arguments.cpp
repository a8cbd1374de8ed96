// What the entry points do with their arguments.
#include <array>
#include <bit>
#include <cstddef>
#include <cstring>

#include "support/catch.hpp"
#include "support/trace.hpp"

namespace iptng::test {
namespace {

// Passes zero for every argument.
template <class Result, class... Arguments>
Result with_nulls(Result (*function)(Arguments...)) {
  return function(Arguments{}...);
}

template <class... Functions>
void check_all_invalid(Functions... functions) {
  CHECK(std::vector{with_nulls(functions)...} ==
        std::vector<int>(sizeof...(functions), -pte_invalid));
}

// Room for a structure of another size, filled with ee.
template <class Result>
struct Room {
  Room() { bytes.fill(0xee); }
  Result* get() { return reinterpret_cast<Result*>(bytes.data()); }
  alignas(Result) std::array<uint8_t, sizeof(Result) + 16> bytes{};
};

int errata_of(uint16_t family, uint8_t model, pt_cpu_vendor vendor = pcv_intel) {
  const pt_cpu cpu{vendor, family, model, 0};
  pt_errata errata;
  std::memset(&errata, 0xff, sizeof errata);
  const int status = pt_cpu_errata(&errata, &cpu);
  CHECK(errata.reserved[14] == 0);
  return status < 0 ? status : std::bit_cast<std::array<int, 16>>(errata)[0];
}

}  // namespace

TEST_CASE("NULL is an invalid argument") {
  check_all_invalid(pt_cpu_errata, pt_enc_sync_set, pt_enc_get_offset, pt_enc_next);
  check_all_invalid(pt_pkt_sync_forward, pt_pkt_sync_backward, pt_pkt_sync_set, pt_pkt_get_offset,
                    pt_pkt_get_sync_offset, pt_pkt_next);
  check_all_invalid(pt_evt_sync_forward, pt_evt_sync_backward, pt_evt_sync_set, pt_evt_get_offset,
                    pt_evt_get_sync_offset, pt_evt_next);
  check_all_invalid(pt_qry_sync_forward, pt_qry_sync_backward, pt_qry_sync_set, pt_qry_get_offset,
                    pt_qry_get_sync_offset, pt_qry_cond_branch, pt_qry_indirect_branch,
                    pt_qry_event, pt_qry_time, pt_qry_core_bus_ratio);
  check_all_invalid(pt_iscache_set_limit, pt_iscache_add_file, pt_iscache_read, pt_image_add_file,
                    pt_image_add_cached, pt_image_copy, pt_image_remove_by_filename,
                    pt_image_remove_by_asid, pt_image_set_callback);
  check_all_invalid(pt_insn_sync_forward, pt_insn_sync_backward, pt_insn_sync_set, pt_insn_resync,
                    pt_insn_get_offset, pt_insn_get_sync_offset, pt_insn_set_image, pt_insn_time,
                    pt_insn_core_bus_ratio, pt_insn_asid, pt_insn_next, pt_insn_event);
  check_all_invalid(pt_blk_sync_forward, pt_blk_sync_backward, pt_blk_sync_set, pt_blk_resync,
                    pt_blk_get_offset, pt_blk_get_sync_offset, pt_blk_set_image, pt_blk_time,
                    pt_blk_core_bus_ratio, pt_blk_asid, pt_blk_next, pt_blk_event);
  CHECK(pt_blk_alloc_decoder(nullptr) == nullptr);
  CHECK(pt_insn_get_image(nullptr) == nullptr);
  CHECK(pt_qry_get_config(nullptr) == nullptr);
  CHECK(pt_image_name(nullptr) == nullptr);
}

TEST_CASE("a configuration needs a buffer, and may have any size that names one") {
  const Bytes bytes(4);
  pt_config config = config_for(bytes);
  config.mtc_freq = 3;
  config.flags.variant.reserved[0] = 1;
  config.decode.callback = [](pt_packet_unknown*, const pt_config*, const uint8_t*, void*) {
    return 1;
  };
  const auto copy_at_size = [&](size_t size) {
    config.size = size;
    pt_query_decoder* const decoder = pt_qry_alloc_decoder(&config);
    const auto copy =
        decoder != nullptr ? std::optional(*pt_qry_get_config(decoder)) : std::nullopt;
    pt_qry_free_decoder(decoder);
    return copy;
  };
  constexpr size_t least = 3 * sizeof(void*);  // The size, and both ends of the buffer.
  CHECK_FALSE(copy_at_size(least - 1));
  CHECK(copy_at_size(least)->size == least);
  CHECK(copy_at_size(least)->mtc_freq == 0);
  CHECK(copy_at_size(least + sizeof(void*) / 2)->decode.callback == nullptr);
  CHECK(copy_at_size(1000)->size == sizeof config);
  CHECK(copy_at_size(1000)->mtc_freq == 3);
  CHECK(copy_at_size(1000)->flags.variant.reserved[0] == 0);
  std::swap(config.begin, config.end);
  CHECK_FALSE(copy_at_size(sizeof config));
}

TEST_CASE("results are cut or padded to the caller's size") {
  const Trace trace = Trace{}.psb().mode().cbr(7).fup(0x1000).psbend().tnt("t");
  const pt_config config = trace.config();
  pt_insn_decoder* const decoder = pt_insn_alloc_decoder(&config);
  REQUIRE(pt_insn_sync_forward(decoder) == pts_event_pending);

  Room<pt_event> event;
  CHECK(pt_insn_event(decoder, event.get(), 64) == pts_event_pending);  // As built for libipt 2.0.
  CHECK(event.get()->variant.enabled.ip == 0x1000);
  CHECK(event.bytes[64] == 0xee);
  CHECK(pt_insn_event(decoder, event.get(), event.bytes.size()) == pts_event_pending);
  CHECK(event.bytes[sizeof(pt_event)] == 0xee);
  uint32_t ratio = 0;
  CHECK(pt_insn_core_bus_ratio(decoder, &ratio) == -pte_no_cbr);
  CHECK(pt_insn_event(decoder, event.get(), 0) == 0);
  CHECK(pt_insn_core_bus_ratio(decoder, &ratio) == 0);
  CHECK(ratio == 7);

  Room<pt_insn> insn;
  CHECK(pt_insn_next(decoder, insn.get(), 8) == -pte_nomap);
  CHECK(insn.get()->ip == 0x1000);
  CHECK(insn.bytes[8] == 0xee);
  CHECK(pt_insn_next(decoder, insn.get(), insn.bytes.size() - 1) == -pte_nomap);
  CHECK(insn.bytes[sizeof(pt_insn)] == 0);
  CHECK(insn.bytes.back() == 0xee);

  Room<pt_asid> asid;
  CHECK(pt_insn_asid(decoder, asid.get(), sizeof(size_t) - 1) == -pte_invalid);
  CHECK(pt_insn_asid(decoder, asid.get(), 16) == 0);
  CHECK(asid.get()->size == 16);
  CHECK(asid.get()->cr3 == pt_asid_no_cr3);
  CHECK(asid.bytes[16] == 0xee);

  uint64_t time = 1;
  CHECK(pt_insn_time(decoder, &time, nullptr, nullptr) == -pte_no_time);
  CHECK(time == 0);
  pt_insn_free_decoder(decoder);
}

TEST_CASE("what an address space lacks is a wildcard") {
  Scratch scratch;
  const std::string path = scratch.write("code", hex("c3"));
  pt_image* const image = pt_image_alloc("a name");
  CHECK(std::string(pt_image_name(image)) == "a name");
  const pt_asid whole{sizeof whole, 1, 2};
  const pt_asid other{sizeof other, 1, 3};
  const pt_asid without_vmcs{offsetof(pt_asid, vmcs), 1, 3};
  CHECK(pt_image_add_file(image, path.c_str(), 0, 1, &whole, 0x1000) == 0);
  CHECK(pt_image_remove_by_asid(image, &other) == 0);
  CHECK(pt_image_remove_by_filename(image, path.c_str(), &without_vmcs) == 1);
  pt_image_free(image);
}

TEST_CASE("processors have their errata, and new ones have none") {
  CHECK(errata_of(6, 0x3d) == 0x003);
  CHECK(errata_of(6, 0x9e) == 0x13d);
  CHECK(errata_of(6, 0x55) == 0x229);
  CHECK(errata_of(6, 0x8c) == 0x029);
  CHECK(errata_of(6, 0x97) == 0x089);
  CHECK(errata_of(6, 0x5c) == 0x0c0);
  CHECK(errata_of(6, 0x7a) == 0x080);
  CHECK(errata_of(0x13, 1) == 0x209);
  CHECK(errata_of(6, 0xfe) == 0);
  CHECK(errata_of(0x1f, 0) == 0);
  CHECK(errata_of(6, 0x3c) == -pte_bad_cpu);
  CHECK(errata_of(0xf, 0x55) == -pte_bad_cpu);
  CHECK(errata_of(6, 0x55, pcv_unknown) == -pte_bad_cpu);
}

TEST_CASE("every number has an error string") {
  CHECK(std::string(pt_errstr(pt_errcode(-pte_nomap))) == "no memory mapped at this address");
  CHECK(std::string(pt_errstr(pt_errcode(3))) == "OK");
  CHECK(std::string(pt_errstr(pt_errcode(-1234))) == "internal error.");
}

}  // namespace iptng::test
