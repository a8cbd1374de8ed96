/* The trace buffer, and how it was recorded. Part of <intel-pt.h>. */
#ifndef INTEL_PT_CONFIG_H
#define INTEL_PT_CONFIG_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

struct pt_packet_unknown;

enum pt_cpu_vendor { pcv_unknown, pcv_intel };

/** A processor. Family and model are the display values, as in /proc/cpuinfo. */
struct pt_cpu {
  enum pt_cpu_vendor vendor;
  uint16_t family;
  uint8_t model;
  uint8_t stepping;
};

/** Processor defects to work around. Any combination is allowed. */
struct pt_errata {
  uint32_t bdm70 : 1;  /**< A header just before TIP.PGE has a FUP though tracing is off. */
  uint32_t bdm64 : 1;  /**< The branch before a transaction abort has a wrong target. */
  uint32_t skd007 : 1; /**< An OVF overwrites the tail of a CYC. */
  uint32_t skd022 : 1; /**< A VM entry that turns tracing off sends a stray FUP. */
  uint32_t skd010 : 1; /**< The FUP after an OVF is missing. */
  uint32_t skl014 : 1; /**< A direct branch out of the traced ranges gives no address. */
  uint32_t apl12 : 1;  /**< A stray FUP follows an OVF. */
  uint32_t apl11 : 1;  /**< A stray TIP.PGD follows an OVF. */
  uint32_t skl168 : 1; /**< A CYC is lost before a PSB. The decoders ignore this bit. */
  uint32_t skz84 : 1;  /**< A guest's TMA is corrupt and one byte too long. */
  uint32_t reserved[15];
};

/** Overwrites `*errata` with the defects of `cpu`.
 *
 * An Intel processor newer than the library has none. Returns 0, or -pte_bad_cpu for a processor
 * that cannot record PT.
 */
extern pt_export int pt_cpu_errata(struct pt_errata* errata, const struct pt_cpu* cpu);

/** Options. Each kind of decoder reads only its own member of the union.
 *
 * - end_on_call, end_on_jump: a block also ends after a direct call, or a direct jump.
 * - enable_tick_events: report changes of time as ptev_tick.
 * - keep_tcal_on_ovf: keep the measured length of a cycle across an overflow.
 * - enable_iflags_events: report the interrupt flag as ptev_iflags.
 */
struct pt_conf_flags {
  union {
    struct {
      uint32_t end_on_call : 1;
      uint32_t enable_tick_events : 1;
      uint32_t end_on_jump : 1;
      uint32_t keep_tcal_on_ovf : 1;
      uint32_t enable_iflags_events : 1;
    } block;
    struct {
      uint32_t enable_tick_events : 1;
      uint32_t keep_tcal_on_ovf : 1;
      uint32_t enable_iflags_events : 1;
    } insn;
    struct {
      uint32_t keep_tcal_on_ovf : 1;
      uint32_t enable_iflags_events : 1;
    } query;
    struct {
      uint32_t keep_tcal_on_ovf : 1;
      uint32_t enable_iflags_events : 1;
    } event;
    uint32_t reserved[4];
  } variant;
};

/** The address filters used for recording. They serve erratum skl014 and filter no output.
 *
 * Range n runs from addrn_a to addrn_b, both included. Its kind is in bits 4n+3 to 4n of addr_cfg:
 * 1 is a range to trace, 2 a range that stops tracing, and anything else is unused.
 */
struct pt_conf_addr_filter {
  union {
    uint64_t addr_cfg;
    struct {
      uint32_t addr0_cfg : 4;
      uint32_t addr1_cfg : 4;
      uint32_t addr2_cfg : 4;
      uint32_t addr3_cfg : 4;
    } ctl;
  } config;
  uint64_t addr0_a;
  uint64_t addr0_b;
  uint64_t addr1_a;
  uint64_t addr1_b;
  uint64_t addr2_a;
  uint64_t addr2_b;
  uint64_t addr3_a;
  uint64_t addr3_b;
  uint64_t reserved[8]; /**< The bounds of ranges 4 to 7, in pairs. */
};

/** What every decoder and the encoder are made from. Start with pt_config_init().
 *
 * The structure is copied; the trace is not, and must outlive the object. A configuration is
 * refused if `size` does not cover `end`, if `begin` or `end` is NULL, or if `end < begin`.
 * Timing parameters left at zero make times coarser, and never make decoding fail.
 */
struct pt_config {
  size_t size;    /**< Your sizeof this structure. Fields beyond it count as zero. */
  uint8_t* begin; /**< The trace. Offsets count from here. It needs no alignment or padding. */
  uint8_t* end;   /**< One past its last byte. */
  /** An optional handler for unknown opcodes. It returns the size of the packet at `pos`, or a
   * negated error; or 0 to have the bytes read again after it has repaired them. */
  struct {
    int (*callback)(struct pt_packet_unknown* unknown, const struct pt_config* config,
                    const uint8_t* pos, void* context);
    void* context;
  } decode;
  struct pt_cpu cpu;       /**< Only stored. Pass it to pt_cpu_errata() to fill `errata`. */
  struct pt_errata errata; /**< The workarounds to apply. */
  uint32_t cpuid_0x15_eax; /**< One crystal clock count is ebx / eax TSC ticks. MTC needs both. */
  uint32_t cpuid_0x15_ebx;
  uint8_t mtc_freq; /**< An MTC holds eight bits of the crystal clock, from this bit up. */
  uint8_t nom_freq; /**< The core:bus ratio at which a cycle lasts one TSC tick. */
  struct pt_conf_flags flags;
  struct pt_conf_addr_filter addr_filter;
};

/** Zeroes a configuration and sets its size. */
static inline void pt_config_init(struct pt_config* config) {
  memset(config, 0, sizeof(*config));
  config->size = sizeof(*config);
}

#ifdef __cplusplus
}
#endif

#endif
