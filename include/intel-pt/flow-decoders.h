/* The decoders that report what was executed. Part of <intel-pt.h>. */
#ifndef INTEL_PT_FLOW_DECODERS_H
#define INTEL_PT_FLOW_DECODERS_H

#include "config.h"
#include "event.h"
#include "image.h"

#ifdef __cplusplus
extern "C" {
#endif

/** What an instruction does to the flow of control. */
enum pt_insn_class {
  ptic_unknown,              /**< There is no instruction. */
  ptic_error = ptic_unknown, /**< An older name for the same. */
  ptic_other,                /**< None of those below. */
  ptic_call,                 /**< A near call. */
  ptic_return,               /**< A near return. */
  ptic_jump,                 /**< A near unconditional jump. */
  ptic_cond_jump,            /**< A near conditional jump, or LOOP. */
  ptic_far_call,             /**< A far call, SYSCALL, SYSENTER, INT or VMCALL. */
  ptic_far_return,           /**< A far return, SYSRET, SYSEXIT, IRET, VMLAUNCH and the like. */
  ptic_far_jump,             /**< A far jump. */
  ptic_ptwrite,              /**< PTWRITE. */
  ptic_indirect              /**< Some indirect branch. This library gives the exact class. */
};

enum { pt_max_insn_size = 15 };

/** One executed instruction. */
struct pt_insn {
  uint64_t ip;
  int isid; /**< The cached section that holds its first byte, or 0. */
  enum pt_exec_mode mode;
  enum pt_insn_class iclass;
  uint8_t raw[pt_max_insn_size]; /**< Its bytes. What follows them is unspecified. */
  uint8_t size;
  uint32_t speculative : 1; /**< It ran inside a transaction. */
  uint32_t truncated : 1;   /**< Its bytes came from more than one section or callback answer. */
};

/** Reports every executed instruction, and the events between them.
 *
 * Successful calls return pt_status_flag bits. Synchronise; then call pt_insn_event() while the
 * last status has pts_event_pending, and pt_insn_next() otherwise. After an error, go on with
 * pt_insn_resync() or pt_insn_sync_forward().
 */
struct pt_insn_decoder;

/** A decoder that is not yet synchronised, or NULL if `config` is refused or memory is short. */
extern pt_export struct pt_insn_decoder* pt_insn_alloc_decoder(const struct pt_config* config);
extern pt_export void pt_insn_free_decoder(struct pt_insn_decoder* decoder);

/** As pt_evt_sync_forward() and its kin, but returns a status. */
extern pt_export int pt_insn_sync_forward(struct pt_insn_decoder* decoder);
extern pt_export int pt_insn_sync_backward(struct pt_insn_decoder* decoder);
extern pt_export int pt_insn_sync_set(struct pt_insn_decoder* decoder, uint64_t offset);

/** Skips to the next place that the trace names, without waiting for a PSB. Returns a status.
 *
 * -pte_event_ignored means that a ptev_ptwrite is in the way: fetch it and call again. Any other
 * error needs a sync call.
 */
extern pt_export int pt_insn_resync(struct pt_insn_decoder* decoder);

/** As for the event decoder. Reading is one event ahead of the next branch. */
extern pt_export int pt_insn_get_offset(const struct pt_insn_decoder* decoder, uint64_t* offset);
extern pt_export int pt_insn_get_sync_offset(const struct pt_insn_decoder* decoder,
                                             uint64_t* offset);
extern pt_export const struct pt_config* pt_insn_get_config(const struct pt_insn_decoder* decoder);

/** The image in use. At first that is an empty one, which the decoder owns. */
extern pt_export struct pt_image* pt_insn_get_image(struct pt_insn_decoder* decoder);

/** Uses `image`, which stays yours, or the decoder's own for NULL. Returns 0. */
extern pt_export int pt_insn_set_image(struct pt_insn_decoder* decoder, struct pt_image* image);

/** As pt_qry_time(), for the last event or branch packet that was used up. */
extern pt_export int pt_insn_time(struct pt_insn_decoder* decoder, uint64_t* time,
                                  uint32_t* lost_mtc, uint32_t* lost_cyc);

/** Stores the ratio of the last ptev_cbr fetched. Returns 0, or -pte_no_cbr. */
extern pt_export int pt_insn_core_bus_ratio(struct pt_insn_decoder* decoder, uint32_t* cbr);

/** Stores the current address space. `size` must cover its `size` field. Returns 0. */
extern pt_export int pt_insn_asid(const struct pt_insn_decoder* decoder, struct pt_asid* asid,
                                  size_t size);

/** Stores the next instruction and returns a status.
 *
 * An error may come with a last instruction that was executed: `iclass` is then not ptic_unknown.
 *
 * - -pte_nomap, -pte_bad_insn, or a file's or the callback's error: the code at `ip` cannot be
 *   read. Supply it and call again.
 * - -pte_bad_query: the trace does not fit this branch. Calling again goes on behind it.
 * - -pte_eos: the trace has ended.
 * - -pte_event_ignored: fetch the pending event first.
 */
extern pt_export int pt_insn_next(struct pt_insn_decoder* decoder, struct pt_insn* insn,
                                  size_t size);

/** Stores the pending event and returns a status. -pte_bad_query if none is due. */
extern pt_export int pt_insn_event(struct pt_insn_decoder* decoder, struct pt_event* event,
                                   size_t size);

/** Instructions that ran one after another and can be followed without the trace.
 *
 * A block goes through direct calls and jumps, so it need not be contiguous. It ends at a branch
 * that needs trace, at an event or error, where its section ends, or at 65535 instructions.
 */
struct pt_block {
  uint64_t ip;     /**< The first instruction. */
  uint64_t end_ip; /**< The last instruction. */
  int isid;        /**< The cached section that holds them all, or 0. */
  enum pt_exec_mode mode;
  enum pt_insn_class iclass;     /**< Of the last instruction. */
  uint16_t ninsn;                /**< 0 only with pts_event_pending or an error. */
  uint8_t raw[pt_max_insn_size]; /**< The last instruction, if it is truncated. */
  uint8_t size;                  /**< Its length, if it is truncated. */
  uint32_t speculative : 1;      /**< They ran inside a transaction. */
  uint32_t truncated : 1;        /**< As in pt_insn, for the last instruction. */
};

/** Reports the same instructions and events as pt_insn_decoder, a block at a time.
 *
 * Each function below works like the pt_insn_* function of the same name.
 */
struct pt_block_decoder;

extern pt_export struct pt_block_decoder* pt_blk_alloc_decoder(const struct pt_config* config);
extern pt_export void pt_blk_free_decoder(struct pt_block_decoder* decoder);
extern pt_export int pt_blk_sync_forward(struct pt_block_decoder* decoder);
extern pt_export int pt_blk_sync_backward(struct pt_block_decoder* decoder);
extern pt_export int pt_blk_sync_set(struct pt_block_decoder* decoder, uint64_t offset);
extern pt_export int pt_blk_resync(struct pt_block_decoder* decoder);
extern pt_export int pt_blk_get_offset(const struct pt_block_decoder* decoder, uint64_t* offset);
extern pt_export int pt_blk_get_sync_offset(const struct pt_block_decoder* decoder,
                                            uint64_t* offset);
extern pt_export const struct pt_config* pt_blk_get_config(const struct pt_block_decoder* decoder);
extern pt_export struct pt_image* pt_blk_get_image(struct pt_block_decoder* decoder);
extern pt_export int pt_blk_set_image(struct pt_block_decoder* decoder, struct pt_image* image);
extern pt_export int pt_blk_time(struct pt_block_decoder* decoder, uint64_t* time,
                                 uint32_t* lost_mtc, uint32_t* lost_cyc);
extern pt_export int pt_blk_core_bus_ratio(struct pt_block_decoder* decoder, uint32_t* cbr);
extern pt_export int pt_blk_asid(const struct pt_block_decoder* decoder, struct pt_asid* asid,
                                 size_t size);
extern pt_export int pt_blk_event(struct pt_block_decoder* decoder, struct pt_event* event,
                                  size_t size);

/** Stores the next block and returns a status.
 *
 * With an error, the block holds the instructions executed up to it. Calling again retries from
 * the instruction that failed, so missing code can be supplied first.
 */
extern pt_export int pt_blk_next(struct pt_block_decoder* decoder, struct pt_block* block,
                                 size_t size);

#ifdef __cplusplus
}
#endif

#endif
