/* A decoder that pulls trace in chunks, needs constant memory and recovers from errors by itself.
 *
 * It follows the rules of Linux perf, and yields what perf makes its samples from: taken branches,
 * sampled instructions and events. It knows nothing of files, threads or nanoseconds; for those see
 * <iptng/perf-data.h>. See iptng-stream(7).
 */
#ifndef IPTNG_STREAM_H
#define IPTNG_STREAM_H

#include <intel-pt.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The decoder looks at most this many bytes ahead of its position, whatever the chunks' sizes. */
#define IPTNG_STREAM_LOOKAHEAD 16384

/** A piece of trace. It may start and end anywhere, also inside a packet. */
struct iptng_chunk {
  const uint8_t* buf; /**< Must stay valid until the next call of get_trace. */
  size_t len;         /**< 0 if there is no more trace, for now. */
  int consecutive;    /**< 0 after a gap: the decoder starts afresh at the next PSB. */
  uint64_t
      ref_timestamp;    /**< A full TSC value, no earlier than the chunk. 0 ignores TSC packets. */
  uint64_t trace_nr;    /**< Read after a gap, and copied into every later state. */
  int starts_at_packet; /**< Read after a gap: a TIP.PGE with a full address will do for the PSB. */
};

enum iptng_op {
  iptng_op_other,
  iptng_op_call,
  iptng_op_ret,
  iptng_op_jcc,
  iptng_op_jmp,
  iptng_op_loop,
  iptng_op_iret,
  iptng_op_int,
  iptng_op_syscall,
  iptng_op_sysret,
  iptng_op_vmentry
};

enum iptng_branch {
  iptng_branch_none,
  iptng_branch_indirect,
  iptng_branch_conditional,
  iptng_branch_unconditional
};

struct iptng_insn {
  uint8_t raw[16];
  int32_t rel;    /**< Of a direct branch: from the instruction's end to its target. */
  uint8_t op;     /**< An iptng_op. */
  uint8_t branch; /**< An iptng_branch. */
  uint8_t length; /**< 0 if there is no instruction. */
  uint8_t reserved;
};

/** Fills in `chunk`, which is zeroed. Returns 0, or a negative number that the step reports. */
typedef int(iptng_get_trace_t)(struct iptng_chunk* chunk, void* data);

/** Goes through straight-line code from `*ip`, and stops at the first of:
 *
 * - `to_ip`, unless that is 0. `*count` excludes the instruction there, and `insn` has length 0.
 * - A branch, or instruction number `max_insn_cnt` unless that is 0. `*count` includes it, `*ip` is
 *   its address and `insn` describes it.
 *
 * Returns 0. Anything else gives iptng_error_no_code at `*ip`, except that -ENOENT is silent.
 */
typedef int(iptng_walk_insn_t)(struct iptng_insn* insn, uint64_t* count, uint64_t* ip,
                               uint64_t to_ip, uint64_t max_insn_cnt, void* data);

/** Returns non-zero if an address filter turns tracing off at `ip`. */
typedef int(iptng_pgd_ip_t)(uint64_t ip, void* data);

enum iptng_period_type {
  iptng_period_none,
  iptng_period_instructions, /**< Every `period` instructions. */
  iptng_period_ticks,        /**< Every `period` TSC ticks, rounded down to a power of two. */
  iptng_period_mtc           /**< At every MTC packet. */
};

enum iptng_stream_flag {
  /** A FUP may hold the address behind its instruction, as on Goldmont. */
  iptng_stream_fup_with_nlip = 1 << 0,
  /** The image is the host's: code that runs in a virtual machine is missing. */
  iptng_stream_host_only = 1 << 1,
  /** Read no code and no TNT. With a period, sample the address of every packet that has one. */
  iptng_stream_quick = 1 << 2,
  /** Read only PSB+. With a period, sample the address in each. */
  iptng_stream_psb_only = 1 << 3
};

/** How to decode. Zero it first. */
struct iptng_stream_params {
  size_t size; /**< sizeof(struct iptng_stream_params). */
  iptng_get_trace_t* get_trace;
  iptng_walk_insn_t* walk_insn; /**< Optional. Without it, code is read from `image`. */
  iptng_pgd_ip_t* pgd_ip;       /**< Optional. */
  void* data;                   /**< Passed to every callback. */
  struct pt_image* image;       /**< NULL has no code. */
  int return_compression;       /**< 0 if every return has a TIP. */
  int branch_enable;            /**< 0 if the trace has only events, and no control flow. */
  uint64_t period;
  uint32_t period_type;         /**< An iptng_period_type. */
  uint32_t max_non_turbo_ratio; /**< TSC frequency over bus clock. 0 if unknown. */
  uint32_t mtc_period;          /**< IA32_RTIT_CTL.MTCFreq, 0 to 15. */
  uint32_t tsc_ctc_ratio_n;     /**< CPUID.15H:EBX. 0 ignores MTC packets. */
  uint32_t tsc_ctc_ratio_d;     /**< CPUID.15H:EAX. */
  uint32_t flags;               /**< iptng_stream_flag bits. */
};

/** What a state reports. It can be several of these at once. */
enum iptng_state_type {
  iptng_state_branch = 1 << 0,
  iptng_state_instruction = 1 << 1,
  iptng_state_transaction = 1 << 2,
  iptng_state_ptw = 1 << 3,
  iptng_state_mwait_op = 1 << 4,
  iptng_state_pwr_entry = 1 << 5,
  iptng_state_ex_stop = 1 << 6,
  iptng_state_pwr_exit = 1 << 7,
  iptng_state_cbr_chg = 1 << 8,
  iptng_state_trace_begin = 1 << 9,
  iptng_state_trace_end = 1 << 10,
  iptng_state_blk_items = 1 << 11,
  iptng_state_psb_evt = 1 << 12,
  iptng_state_evt = 1 << 13,
  iptng_state_iflag_chg = 1 << 14
};

enum iptng_state_flag {
  iptng_flag_in_tx = 1 << 0,
  iptng_flag_abort_tx = 1 << 1,
  iptng_flag_async = 1 << 2,
  iptng_flag_fup_ip = 1 << 3,   /**< An event's `from_ip` is exact. */
  iptng_flag_iflag = 1 << 4,    /**< Interrupts are enabled at `from_ip`, if the trace says. */
  iptng_flag_to_iflag = 1 << 5, /**< The same at `to_ip`. */
  iptng_flag_guest = 1 << 6,    /**< `from_ip` is in a virtual machine. */
  iptng_flag_to_guest = 1 << 7  /**< `to_ip` is. */
};

/** The numbers are perf's. */
enum iptng_error {
  iptng_error_none,
  iptng_error_no_memory,
  iptng_error_internal,
  iptng_error_bad_packet,
  iptng_error_no_data, /**< The end of the trace, for now. */
  iptng_error_no_code,
  iptng_error_mismatch,
  iptng_error_overflow,
  iptng_error_lost, /**< Never from the stream itself. */
  iptng_error_unknown,
  iptng_error_endless_loop
};

/** The items of one PEBS record, by block type and item id. */
struct iptng_pebs {
  uint32_t mask[32]; /**< Bit `id` is set if value[type][id] is present. */
  uint64_t value[32][32];
  uint32_t is_32_bit; /**< Non-zero if the items had four bytes. */
};

/** One step's result. The decoder owns it, and later releases may add fields at its end. */
struct iptng_state {
  uint32_t types; /**< iptng_state_type bits; 0 for an error. */
  uint32_t flags; /**< iptng_state_flag bits. */
  uint64_t from_ip;
  uint64_t to_ip;
  uint64_t timestamp;     /**< In TSC ticks; 0 if unknown. */
  uint64_t est_timestamp; /**< The same, plus two cycles an instruction since it was last set. */
  uint64_t instructions;  /**< Running totals. */
  uint64_t cycles;
  uint64_t trace_nr;
  uint64_t offset;        /**< Of the last packet used, counted over all chunks. */
  struct iptng_insn insn; /**< The one at `from_ip`, if it was executed. */
  uint32_t error;         /**< An iptng_error. */

  /* Each of the rest is valid with the type that it names. */
  uint32_t cbr;                 /**< cbr_chg: the core-to-bus ratio. */
  uint64_t psb_offset;          /**< psb_evt: counted as `offset` is. */
  struct pt_packet_ptw ptw;     /**< ptw */
  struct pt_packet_mwait mwait; /**< mwait_op */
  struct pt_packet_pwre pwre;   /**< pwr_entry */
  struct pt_packet_pwrx pwrx;   /**< pwr_exit */
  struct pt_packet_cfe cfe;     /**< evt */
  uint32_t evd_count;           /**< evt: the EVD packets before the CFE. */
  const struct pt_packet_evd* evd;
  const struct iptng_pebs* pebs; /**< blk_items */
};

struct iptng_stream;

/** A new decoder, or NULL if `params` are invalid or memory is short. */
extern pt_export struct iptng_stream* iptng_stream_alloc(const struct iptng_stream_params* params);

extern pt_export void iptng_stream_free(struct iptng_stream* stream);

/** Decodes up to the next state, which is valid until the next call. NULL only if `stream` is.
 *
 * After an error, call again: the decoder recovers. After iptng_error_no_data it asks for trace
 * again, and goes on where it was.
 */
extern pt_export const struct iptng_state* iptng_stream_next(struct iptng_stream* stream);

/** Reads code from `image` from now on. Cheap if it is the same one. Returns 0 or -pte_invalid. */
extern pt_export int iptng_stream_set_image(struct iptng_stream* stream, struct pt_image* image);

/** Leaves out plain branches whose timestamp is below `until`, which makes sampling several times
 * faster. UINT64_MAX leaves out all, and 0 none. A branch is plain if its state has no other type,
 * is not asynchronous, does not come from address 0 or cross 2^63, and changes no mode or space.
 * Returns 0 or -pte_invalid. */
extern pt_export int iptng_stream_skip_branches(struct iptng_stream* stream, uint64_t until);

/** A static description of an iptng_error, in perf's words. Never NULL. */
extern pt_export const char* iptng_stream_strerror(uint32_t error);

#ifdef __cplusplus
}
#endif

#endif
