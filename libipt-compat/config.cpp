#include <cstddef>
#include <initializer_list>

#include "facade.hpp"

namespace iptng::compat {
namespace {

// Returns false for a processor that cannot record PT.
bool set_errata(pt_errata& e, const pt_cpu& cpu) {
  const auto is = [&](unsigned family, std::initializer_list<uint8_t> models) {
    return cpu.family == family && std::ranges::find(models, cpu.model) != models.end();
  };
  if (is(6, {0x3d, 0x47, 0x4f, 0x56})) {
    e.bdm70 = e.bdm64 = 1;
  } else if (is(6, {0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6})) {
    e.bdm70 = e.skd007 = e.skd022 = e.skd010 = e.skl014 = e.skl168 = 1;
  } else if (is(6, {0x55, 0x6a, 0x6c})) {
    e.bdm70 = e.skd022 = e.skl014 = e.skz84 = 1;
  } else if (is(6, {0x66, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7, 0xa8})) {
    e.bdm70 = e.skd022 = e.skl014 = 1;
  } else if (is(6, {0x8f, 0xad, 0xae, 0xcf}) || is(0x13, {0x01})) {
    e.bdm70 = e.skd022 = e.skz84 = 1;
  } else if (is(6,
                {0x97, 0x9a, 0xaa, 0xac, 0xb5, 0xb7, 0xba, 0xbd, 0xbf, 0xc5, 0xc6, 0xcc, 0xd5}) ||
             is(0x12, {0x01, 0x03})) {
    e.bdm70 = e.skd022 = e.apl11 = 1;
  } else if (is(6, {0x5c, 0x5f})) {
    e.apl12 = e.apl11 = 1;
  } else if (is(6, {0x7a, 0x86, 0x96, 0x9c, 0xaf, 0xb6, 0xdd})) {
    e.apl11 = 1;
  }
  // Processors newer than this list are taken to have no defects.
  return (cpu.family == 6 && cpu.model >= 0x3d) || (cpu.family >= 0x12 && cpu.family <= 0x1f);
}

}  // namespace
}  // namespace iptng::compat

int pt_cpu_errata(pt_errata* errata, const pt_cpu* cpu) {
  if (errata == nullptr || cpu == nullptr) return -pte_invalid;
  std::memset(errata, 0, sizeof *errata);
  if (iptng::raw_value(cpu->vendor) != pcv_intel) return -pte_bad_cpu;
  return iptng::compat::set_errata(*errata, *cpu) ? 0 : -pte_bad_cpu;
}
