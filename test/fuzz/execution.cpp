#include "execution.hpp"

#include <iptng/image.h>

#include <bit>

namespace iptng::fuzz {

Execution::Execution(Input& input)
    : setup_(input.value<Setup>()),
      code_(input.part()),
      trace_(input.part()),
      config_(config_for(trace_)) {
  config_.errata = std::bit_cast<pt_errata>(std::array<uint64_t, 8>{setup_.errata});
  config_.nom_freq = setup_.nom_freq;
  config_.mtc_freq = setup_.mtc_freq;
  config_.cpuid_0x15_eax = setup_.crystal_eax;
  config_.cpuid_0x15_ebx = setup_.crystal_ebx;
  config_.addr_filter.config.addr_cfg = setup_.filter;
  config_.addr_filter.addr0_a = base();
  config_.addr_filter.addr0_b = base() + setup_.filter_end;
}

std::vector<Bytes> Execution::seeds(const std::function<std::vector<Bytes>(std::mt19937&)>& more) {
  std::mt19937 random(1);
  std::vector<Bytes> seeds;
  for (uint8_t i = 0; i < 120; ++i) {
    const Program program(random, 5 + random() % 40);
    const auto errata = static_cast<uint16_t>(i % 2 == 0 ? random() : 0);
    const Setup setup{errata, 24, 0, 2, 100, 0, 0, 0, i, i, 0, {}};
    Bytes trace;
    for (auto paths = 1 + random() % 4; paths != 0; --paths) {
      const Manner manner = i % 3 == 0 ? Manner::free : Manner::erratic;
      const Hardware hardware{.overflows = i % 5 == 0};
      const Bytes path = record(program, random, random() % 60, manner, hardware).trace.bytes();
      trace.insert(trace.end(), path.begin(), path.end());
    }
    std::vector<Bytes> parts = more(random);
    parts.insert(parts.begin(), {bytes_of(setup), program.bytes, trace});
    seeds.push_back(join(parts));
  }
  return seeds;
}

// The last ends with the address space.
uint64_t Execution::base() const {
  return std::array<uint64_t, 4>{Program::base, 0, 0xffff'ffe0, -code_.size()}[setup_.base % 4];
}

ImageHandle Execution::image(Supply supply) const {
  ImageHandle image(pt_image_alloc(nullptr), pt_image_free);
  void* const self = const_cast<Execution*>(this);
  const size_t step = supply == Supply::pieces ? setup_.piece_size + 1U : code_.size();
  if (supply == Supply::callback) {
    pt_image_set_callback(image.get(), read_code, self);
  } else if (supply == Supply::stable_callback) {
    iptng_image_set_stable_callback(image.get(), read_code, self);
  } else {
    for (size_t offset = 0; offset < code_.size(); offset += step) add(image.get(), offset, step);
  }
  return image;
}

ImageHandle Execution::chosen_image(bool spaces_may_overlap) const {
  ImageHandle chosen = has_bit(setup_.only_overlays, 0)
                           ? ImageHandle(pt_image_alloc(nullptr), pt_image_free)
                           : image(chosen_supply());
  int free_from = INT8_MIN;
  for (const Overlay& overlay : setup_.overlays) {
    if (!spaces_may_overlap && overlay.offset + overlay.shift < free_from) continue;
    free_from = overlay.offset + overlay.shift + overlay.size;
    pt_asid asid;
    pt_asid_init(&asid);
    if (has_bit(overlay.space, 2)) asid.cr3 = uint64_t{overlay.space % 4U} << 12;
    if (has_bit(overlay.space, 3)) asid.vmcs = 0;
    add(chosen.get(), overlay.offset, overlay.size, overlay.shift, &asid);
  }
  return chosen;
}

void Execution::add(pt_image* image, size_t offset, size_t size, int shift,
                    const pt_asid* asid) const {
  if (offset >= code_.size() || size == 0) return;
  require(iptng_image_add_memory(image, &code_[offset], std::min(size, code_.size() - offset), asid,
                                 base() + offset + static_cast<uint64_t>(shift),
                                 iptng_memory_borrow) == 0,
          "memory can be added anywhere");
}

int Execution::read_code(uint8_t* buffer, size_t size, const pt_asid*, uint64_t ip, void* context) {
  const Execution& self = *static_cast<const Execution*>(context);
  const uint64_t offset = ip - self.base();
  if (offset >= self.code_.size()) return -pte_nomap;
  size = std::min(size, self.code_.size() - offset);
  std::copy_n(&self.code_[offset], size, buffer);
  return static_cast<int>(size);
}

}  // namespace iptng::fuzz
