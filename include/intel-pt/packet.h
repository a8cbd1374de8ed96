/* Packets and their fields. Part of <intel-pt.h>. */
#ifndef INTEL_PT_PACKET_H
#define INTEL_PT_PACKET_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Kinds of packet, each with the member of pt_packet.payload that it uses. */
enum pt_packet_type {
  ppt_invalid, /**< A corrupt TMA, skipped under erratum skz84. */
  ppt_unknown, /**< unknown: accepted by pt_config.decode.callback. */
  ppt_pad,     /**< Filler. */
  ppt_psb,     /**< Decoding can start here. A header that restates the state follows. */
  ppt_psbend,  /**< The end of that header. */
  ppt_fup,     /**< ip: where another packet, or an asynchronous event, applies. */
  ppt_tip,     /**< ip: the target of an indirect branch or an asynchronous event. */
  ppt_tip_pge, /**< ip: tracing starts here. */
  ppt_tip_pgd, /**< ip: tracing stops, and control goes here. */
  ppt_tnt_8,   /**< tnt: 1 to 6 branch outcomes. */
  ppt_tnt_64,  /**< tnt: 1 to 47 branch outcomes. */
  ppt_mode,    /**< mode: code size, or transaction state. */
  ppt_pip,     /**< pip: a new address space. */
  ppt_vmcs,    /**< vmcs: a new virtual machine. */
  ppt_cbr,     /**< cbr: the core:bus clock ratio. */
  ppt_tsc,     /**< tsc: the time-stamp counter. */
  ppt_tma,     /**< tma: how the last TSC lines up with the crystal clock. */
  ppt_mtc,     /**< mtc: eight bits of the crystal clock. */
  ppt_cyc,     /**< cyc: core cycles since the last CYC. */
  ppt_stop,    /**< Execution entered a range that stops tracing. */
  ppt_ovf,     /**< The processor lost packets. */
  ppt_mnt,     /**< mnt: model-specific data. */
  ppt_exstop,  /**< exstop: execution halted. */
  ppt_mwait,   /**< mwait: the operands of an MWAIT. */
  ppt_pwre,    /**< pwre: a sleep state was entered. */
  ppt_pwrx,    /**< pwrx: a sleep state was left. */
  ppt_ptw,     /**< ptw: the operand of a PTWRITE. */
  ppt_cfe,     /**< cfe: a control flow event. */
  ppt_evd,     /**< evd: data for the next CFE. */
  ppt_trig     /**< trig: triggers fired. */
};

/** Branch outcomes. Bit `bit_size - 1` of the payload is the oldest, and 1 means taken. */
struct pt_packet_tnt {
  uint8_t bit_size;
  uint64_t payload;
};

/** How a packet's payload and the last address make a new address. */
enum pt_ip_compression {
  pt_ipc_suppressed = 0, /**< There is no address. */
  pt_ipc_update_16 = 1,  /**< The payload replaces the low 16 bits. */
  pt_ipc_update_32 = 2,  /**< The payload replaces the low 32 bits. */
  pt_ipc_sext_48 = 3,    /**< The payload has 48 bits and is sign-extended. */
  pt_ipc_update_48 = 4,  /**< The payload replaces the low 48 bits. */
  pt_ipc_full = 6        /**< The payload is the address. */
};

struct pt_packet_ip {
  enum pt_ip_compression ipc;
  uint64_t ip; /**< The payload as written, not the full address. */
};

enum pt_mode_leaf { pt_mol_exec = 0x00, pt_mol_tsx = 0x20 };

struct pt_packet_mode_exec {
  uint32_t csl : 1;   /**< CS.L */
  uint32_t csd : 1;   /**< CS.D */
  uint32_t iflag : 1; /**< RFLAGS.IF */
};

/** The code size that a MODE.Exec stands for. */
static inline enum pt_exec_mode pt_get_exec_mode(const struct pt_packet_mode_exec* packet) {
  if (packet->csl) return packet->csd ? ptem_unknown : ptem_64bit;
  return packet->csd ? ptem_32bit : ptem_16bit;
}

/** The MODE.Exec for a code size, with the interrupt flag clear. */
static inline struct pt_packet_mode_exec pt_set_exec_mode(enum pt_exec_mode mode) {
  struct pt_packet_mode_exec packet;
  memset(&packet, 0, sizeof(packet));
  packet.csl = mode != ptem_16bit && mode != ptem_32bit;
  packet.csd = mode != ptem_16bit && mode != ptem_64bit;
  return packet;
}

struct pt_packet_mode_tsx {
  uint32_t intx : 1; /**< Inside a transaction. */
  uint32_t abrt : 1; /**< The transaction was aborted. */
};

struct pt_packet_mode {
  enum pt_mode_leaf leaf; /**< Selects the member of `bits`. */
  union {
    struct pt_packet_mode_exec exec;
    struct pt_packet_mode_tsx tsx;
  } bits;
};

struct pt_packet_pip {
  uint64_t cr3;    /**< Bits 51 to 5 of CR3, in place. */
  uint32_t nr : 1; /**< A guest is running. */
};

struct pt_packet_tsc {
  uint64_t tsc; /**< The low 56 bits. */
};

struct pt_packet_cbr {
  uint8_t ratio;
};

struct pt_packet_tma {
  uint16_t ctc; /**< The low 16 bits of the crystal clock at the TSC. */
  uint16_t fc;  /**< TSC ticks since that crystal count began; 9 bits. */
};

struct pt_packet_mtc {
  uint8_t ctc;
};

struct pt_packet_cyc {
  uint64_t value; /**< At most 61 bits. */
};

struct pt_packet_vmcs {
  uint64_t base; /**< Bits 51 to 12 of the address, in place. */
};

struct pt_packet_mnt {
  uint64_t payload;
};

struct pt_packet_exstop {
  uint32_t ip : 1; /**< A FUP with the address follows. */
};

struct pt_packet_mwait {
  uint32_t hints; /**< EAX */
  uint32_t ext;   /**< ECX */
};

struct pt_packet_pwre {
  uint8_t state;
  uint8_t sub_state;
  uint32_t hw : 1; /**< The hardware chose to sleep; no instruction asked. */
};

struct pt_packet_pwrx {
  uint8_t last;            /**< The core's sleep state at the time of waking. */
  uint8_t deepest;         /**< The deepest state that it reached. */
  uint32_t interrupt : 1;  /**< Woken by an interrupt. */
  uint32_t store : 1;      /**< Woken by a store to a monitored address. */
  uint32_t autonomous : 1; /**< Woken by the hardware itself. */
};

struct pt_packet_ptw {
  uint64_t payload;
  uint8_t plc;     /**< The payload's size; see pt_ptw_size(). */
  uint32_t ip : 1; /**< A FUP with the address follows. */
};

/** The size in bytes of a PTW's payload, or a negated error if `plc` names none. */
static inline int pt_ptw_size(uint8_t plc) {
  if (plc < 2) return 4 << plc;
  return plc < 4 ? -pte_bad_packet : -pte_internal;
}

/** Kinds of control flow event. A packet may hold any value up to 31. */
enum pt_cfe_type {
  pt_cfe_intr = 1,
  pt_cfe_iret = 2,
  pt_cfe_smi = 3,
  pt_cfe_rsm = 4,
  pt_cfe_sipi = 5,
  pt_cfe_init = 6,
  pt_cfe_vmentry = 7,
  pt_cfe_vmexit = 8,
  pt_cfe_vmexit_intr = 9,
  pt_cfe_shutdown = 10,
  pt_cfe_uintr = 12,
  pt_cfe_uiret = 13,
  pt_cfe_swintr = 14,
  pt_cfe_syscall = 15
};

/** The vectors of the architectural exceptions, by their mnemonics (#DE, #DB, ...). */
enum pt_cfe_intr {
  pt_cfe_intr_de = 0,
  pt_cfe_intr_db = 1,
  pt_cfe_intr_nmi = 2,
  pt_cfe_intr_bp = 3,
  pt_cfe_intr_of = 4,
  pt_cfe_intr_br = 5,
  pt_cfe_intr_ud = 6,
  pt_cfe_intr_nm = 7,
  pt_cfe_intr_df = 8,
  pt_cfe_intr_ts = 10,
  pt_cfe_intr_np = 11,
  pt_cfe_intr_ss = 12,
  pt_cfe_intr_gp = 13,
  pt_cfe_intr_pf = 14,
  pt_cfe_intr_mf = 16,
  pt_cfe_intr_ac = 17,
  pt_cfe_intr_mc = 18,
  pt_cfe_intr_xm = 19,
  pt_cfe_intr_ve = 20,
  pt_cfe_intr_cp = 21
};

struct pt_packet_cfe {
  enum pt_cfe_type type;
  uint8_t vector;  /**< Meaningful for intr, vmexit_intr, sipi, uintr and swintr. */
  uint32_t ip : 1; /**< A FUP with the address follows. */
};

/** Kinds of event data. A packet may hold any value up to 31. */
enum pt_evd_type {
  pt_evd_cr2,  /**< The address of a page fault. */
  pt_evd_vmxq, /**< A VM exit's qualification. */
  pt_evd_vmxr  /**< A VM exit's reason. */
};

struct pt_packet_evd {
  enum pt_evd_type type;
  uint64_t payload;
};

struct pt_packet_trig {
  uint8_t trbv;       /**< One bit for each trigger that fired. */
  uint16_t icnt;      /**< Instructions since the last TNT, TIP or FUP. */
  uint32_t ip : 1;    /**< A FUP with the address follows. */
  uint32_t icntv : 1; /**< `icnt` is valid. */
  uint32_t mult : 1;  /**< More triggers fired than are reported. */
};

struct pt_packet_unknown {
  const uint8_t* packet; /**< Its first byte. */
  void* priv;            /**< NULL, or whatever the callback stored. */
};

/** One packet. Bytes of `payload` that its type does not use are unspecified. */
struct pt_packet {
  enum pt_packet_type type;
  uint8_t size; /**< Its length in the trace. The encoder ignores this. */
  union {
    struct pt_packet_tnt tnt;
    struct pt_packet_ip ip;
    struct pt_packet_mode mode;
    struct pt_packet_pip pip;
    struct pt_packet_tsc tsc;
    struct pt_packet_cbr cbr;
    struct pt_packet_tma tma;
    struct pt_packet_mtc mtc;
    struct pt_packet_cyc cyc;
    struct pt_packet_vmcs vmcs;
    struct pt_packet_mnt mnt;
    struct pt_packet_exstop exstop;
    struct pt_packet_mwait mwait;
    struct pt_packet_pwre pwre;
    struct pt_packet_pwrx pwrx;
    struct pt_packet_ptw ptw;
    struct pt_packet_cfe cfe;
    struct pt_packet_evd evd;
    struct pt_packet_trig trig;
    struct pt_packet_unknown unknown;
  } payload;
};

#ifdef __cplusplus
}
#endif

#endif
