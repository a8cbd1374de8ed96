/* The decoders that need no code. Part of <intel-pt.h>. */
#ifndef INTEL_PT_EVENT_DECODERS_H
#define INTEL_PT_EVENT_DECODERS_H

#include "config.h"
#include "event.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Combines packets into events. After an error, go on with a sync call. */
struct pt_event_decoder;

/** A decoder that is not yet synchronised, or NULL if `config` is refused or memory is short. */
extern pt_export struct pt_event_decoder* pt_evt_alloc_decoder(const struct pt_config* config);
extern pt_export void pt_evt_free_decoder(struct pt_event_decoder* decoder);

/** Starts afresh at the next PSB, at the previous one, or at the one at `offset`.
 *
 * Returns 0, -pte_eos if there is no such PSB, -pte_nosync if another packet is at `offset`, or
 * the error in the PSB's header.
 */
extern pt_export int pt_evt_sync_forward(struct pt_event_decoder* decoder);
extern pt_export int pt_evt_sync_backward(struct pt_event_decoder* decoder);
extern pt_export int pt_evt_sync_set(struct pt_event_decoder* decoder, uint64_t offset);

/** Stores the offset of the packet that decoding has reached. Returns 0, or -pte_nosync. */
extern pt_export int pt_evt_get_offset(const struct pt_event_decoder* decoder, uint64_t* offset);

/** Stores the offset of the last PSB that decoding has reached. Returns 0, or -pte_nosync. */
extern pt_export int pt_evt_get_sync_offset(const struct pt_event_decoder* decoder,
                                            uint64_t* offset);

/** The decoder's copy of its configuration. The flags are in force, but read as zero. */
extern pt_export const struct pt_config* pt_evt_get_config(const struct pt_event_decoder* decoder);

/** Stores the next event and returns 0. Fails, storing nothing, with -pte_eos at the end of the
 * trace, or with the trace's error at the offset that pt_evt_get_offset() then gives. */
extern pt_export int pt_evt_next(struct pt_event_decoder* decoder, struct pt_event* event,
                                 size_t size);

/** Answers a caller who follows the code and asks the trace at each branch.
 *
 * Successful calls return pt_status_flag bits. While pts_event_pending is set, call
 * pt_qry_event(). Asking for something other than what comes next gives -pte_bad_query, and the
 * decoder stays usable.
 */
struct pt_query_decoder;

/** A decoder that is not yet synchronised, or NULL if `config` is refused or memory is short. */
extern pt_export struct pt_query_decoder* pt_qry_alloc_decoder(const struct pt_config* config);
extern pt_export void pt_qry_free_decoder(struct pt_query_decoder* decoder);

/** As pt_evt_sync_forward() and its kin, and stores the address at which execution is.
 *
 * `ip` may be NULL. If tracing is off, nothing is stored and the status has pts_ip_suppressed.
 * pt_qry_sync_backward() returns 0 in place of a status, though the header's events are pending.
 */
extern pt_export int pt_qry_sync_forward(struct pt_query_decoder* decoder, uint64_t* ip);
extern pt_export int pt_qry_sync_backward(struct pt_query_decoder* decoder, uint64_t* ip);
extern pt_export int pt_qry_sync_set(struct pt_query_decoder* decoder, uint64_t* ip,
                                     uint64_t offset);

/** As for the event decoder. Reading is one event ahead of the answers. */
extern pt_export int pt_qry_get_offset(const struct pt_query_decoder* decoder, uint64_t* offset);
extern pt_export int pt_qry_get_sync_offset(const struct pt_query_decoder* decoder,
                                            uint64_t* offset);
extern pt_export const struct pt_config* pt_qry_get_config(const struct pt_query_decoder* decoder);

/** Stores whether the next conditional branch was taken (1) or not (0). */
extern pt_export int pt_qry_cond_branch(struct pt_query_decoder* decoder, int* taken);

/** Stores the target of the next indirect branch, unless the status has pts_ip_suppressed.
 *
 * A target may be written behind the outcomes of later branches, which are then kept for
 * pt_qry_cond_branch(). More than 64 of them give -pte_overflow.
 */
extern pt_export int pt_qry_indirect_branch(struct pt_query_decoder* decoder, uint64_t* ip);

/** Stores the pending event. `size` must at least reach `variant`. */
extern pt_export int pt_qry_event(struct pt_query_decoder* decoder, struct pt_event* event,
                                  size_t size);

/** Stores the time of the last answer. The two counts are as in pt_event, and may be NULL.
 *
 * Returns 0, or -pte_no_time if the time stored is only relative.
 */
extern pt_export int pt_qry_time(struct pt_query_decoder* decoder, uint64_t* time,
                                 uint32_t* lost_mtc, uint32_t* lost_cyc);

/** Stores the core:bus ratio at the last answer. Returns 0, or -pte_no_cbr. */
extern pt_export int pt_qry_core_bus_ratio(struct pt_query_decoder* decoder, uint32_t* cbr);

#ifdef __cplusplus
}
#endif

#endif
