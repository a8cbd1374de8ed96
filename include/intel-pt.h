/* Decoding and encoding of Intel Processor Trace (PT). Link with -lipt.
 *
 * A trace records only what cannot be read from the program: which way each conditional branch
 * went, where each indirect branch led, and events such as interrupts. Pick the layer you need:
 *
 *   pt_pkt_*   packets        the trace as it was written      intel-pt/packet-codec.h
 *   pt_enc_*   packets        writes a trace                   intel-pt/packet-codec.h
 *   pt_evt_*   events         packets combined, with times     intel-pt/event-decoders.h
 *   pt_qry_*   queries        for callers who follow the code  intel-pt/event-decoders.h
 *   pt_insn_*  instructions   every instruction executed       intel-pt/flow-decoders.h
 *   pt_blk_*   blocks         the same in groups, and faster   intel-pt/flow-decoders.h
 *
 * Rules for all functions:
 *
 * - An int result is zero or more on success, and a negated pt_error_code on failure. A pointer
 *   result is NULL on failure.
 * - A pointer argument is required unless its description says otherwise. NULL gives -pte_invalid,
 *   or NULL where a pointer is returned. Freeing NULL does nothing.
 * - A function that fills a structure takes your sizeof of it and writes no more than that.
 * - Use an object from one thread at a time. Only a section cache may be used by many at once.
 * - Callbacks run on the calling thread and must not call into the decoder that called them. A C++
 *   exception thrown by one passes through; the decoder can then be freed.
 */
#ifndef INTEL_PT_H
#define INTEL_PT_H

#include "intel-pt/base.h"
#include "intel-pt/config.h"
#include "intel-pt/event-decoders.h"
#include "intel-pt/event.h"
#include "intel-pt/flow-decoders.h"
#include "intel-pt/image.h"
#include "intel-pt/packet-codec.h"
#include "intel-pt/packet.h"

#endif
