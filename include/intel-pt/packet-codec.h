/* Reading and writing packets. Part of <intel-pt.h>. */
#ifndef INTEL_PT_PACKET_CODEC_H
#define INTEL_PT_PACKET_CODEC_H

#include "config.h"
#include "packet.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Reads packets. A call that fails leaves its position where it was. */
struct pt_packet_decoder;

/** A decoder that is not yet synchronised, or NULL if `config` is refused or memory is short. */
extern pt_export struct pt_packet_decoder* pt_pkt_alloc_decoder(const struct pt_config* config);
extern pt_export void pt_pkt_free_decoder(struct pt_packet_decoder* decoder);

/** Moves to the next PSB, at first the trace's first. Returns 0, or -pte_eos if there is none. */
extern pt_export int pt_pkt_sync_forward(struct pt_packet_decoder* decoder);

/** Moves to the previous PSB, at first the trace's last. Returns 0, or -pte_eos. */
extern pt_export int pt_pkt_sync_backward(struct pt_packet_decoder* decoder);

/** Moves to `offset`, which need not hold a PSB. Returns 0, or -pte_eos if it is past the end. */
extern pt_export int pt_pkt_sync_set(struct pt_packet_decoder* decoder, uint64_t offset);

/** Stores the offset of the next packet. Returns 0, or -pte_nosync. */
extern pt_export int pt_pkt_get_offset(const struct pt_packet_decoder* decoder, uint64_t* offset);

/** Stores the offset of the last PSB read or place synchronised on. Returns 0, or -pte_nosync. */
extern pt_export int pt_pkt_get_sync_offset(const struct pt_packet_decoder* decoder,
                                            uint64_t* offset);

/** The decoder's copy of its configuration. */
extern pt_export const struct pt_config* pt_pkt_get_config(const struct pt_packet_decoder* decoder);

/** Reads one packet and returns its length.
 *
 * Fails with -pte_nosync, -pte_eos (also for a packet that is cut off), -pte_bad_opc,
 * -pte_bad_packet, or an error of the unknown-opcode callback.
 */
extern pt_export int pt_pkt_next(struct pt_packet_decoder* decoder, struct pt_packet* packet,
                                 size_t size);

/** Writes packets into the configuration's buffer, without checking that they make sense. */
struct pt_encoder;

/** An encoder at offset 0, or NULL if `config` is refused or memory is short. */
extern pt_export struct pt_encoder* pt_alloc_encoder(const struct pt_config* config);
extern pt_export void pt_free_encoder(struct pt_encoder* encoder);

/** Moves to `offset`. Returns 0, or -pte_eos if it is past the end. */
extern pt_export int pt_enc_sync_set(struct pt_encoder* encoder, uint64_t offset);

/** Stores the offset at which the next packet will be written. Returns 0. */
extern pt_export int pt_enc_get_offset(const struct pt_encoder* encoder, uint64_t* offset);

/** The encoder's copy of its configuration. */
extern pt_export const struct pt_config* pt_enc_get_config(const struct pt_encoder* encoder);

/** Writes one packet and returns its length. Only `type` and that type's fields are read.
 *
 * Fails, writing nothing, with -pte_eos if there is no room, -pte_bad_opc for a type that has no
 * encoding, and -pte_bad_packet or -pte_invalid for a field out of range.
 */
extern pt_export int pt_enc_next(struct pt_encoder* encoder, const struct pt_packet* packet);

#ifdef __cplusplus
}
#endif

#endif
