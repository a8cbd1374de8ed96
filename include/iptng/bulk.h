/* Answers about whole traces: exact counts of edges and blocks, on any number of threads, and a
 * bitmap for fuzzers. See iptng-bulk(7).
 *
 * The counts are those that a loop over pt_insn_next() would tally, if after each error it went on
 * with pt_insn_sync_set() at the first PSB whose offset is greater than pt_insn_get_offset(), and
 * if it ended at pts_eos.
 *
 * Unless it says otherwise, a function returns 0 or a negated pt_error_code.
 */
#ifndef IPTNG_BULK_H
#define IPTNG_BULK_H

#include <intel-pt.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Calls pt_blk_next() until `capacity` blocks of `size` bytes are filled or its status is not 0,
 * and returns that status. `*count` is the number of blocks; none of them is empty. */
extern pt_export int iptng_blk_next_batch(struct pt_block_decoder* decoder, struct pt_block* blocks,
                                          size_t capacity, size_t size, size_t* count);

/** A counter lists this many errors and gaps at most. It counts them all. */
#define IPTNG_MAX_PROBLEMS 65536

#define IPTNG_MAX_THREADS 1024

/** Execution has reached `ip`, and the image has no code there. Returns a positive number if it has
 * added some to `image`, 0 to have an error counted, or a negative number to end the call of
 * iptng_counter_add() with that result. */
typedef int(iptng_missing_code_t)(struct pt_image* image, const struct pt_asid* asid, uint64_t ip,
                                  void* data);

/** `done` of `total` bytes are counted. Returns 0 to go on, or a negative number as above. */
typedef int(iptng_progress_t)(uint64_t done, uint64_t total, void* data);

/** Zero it first. Callbacks may come from any of the threads, but never two at once. */
struct iptng_counter_params {
  size_t size;            /**< sizeof(struct iptng_counter_params). */
  struct pt_image* image; /**< Must outlive the counter. It may change between calls. */
  uint32_t threads;       /**< 0 is 1: the caller's alone. */
  uint32_t reserved;
  uint64_t memo_limit;                /**< Bytes for each thread's memo table. 0 is 16 MiB. */
  iptng_missing_code_t* missing_code; /**< Optional. */
  iptng_progress_t* progress;         /**< Optional. */
  void* data;                         /**< Passed to both. */
};

/** From time `tsc` on, the processor runs in the address space `cr3`. */
struct iptng_switch {
  uint64_t tsc;
  uint64_t cr3;
};

/** What to count of one trace. Zero it first. */
struct iptng_trace_params {
  size_t size; /**< sizeof(struct iptng_trace_params). */

  /** Count from the first PSB at or after offset `begin`, up to the first at or after `end`. An
   * `end` of 0 is the end of the trace. The counts of adjacent parts add up to those of the whole,
   * so part K of N, from 0, is `size * K / N` to `size * (K + 1) / N`; skip it if those are equal.
   * The configuration must give the whole trace. */
  uint64_t begin;
  uint64_t end;

  /** Optional, sorted by time. They replace the trace's PIP and VMCS packets, and the first also
   * holds for all earlier times. */
  const struct iptng_switch* switches;
  size_t switch_count;
};

/** Sums, for an address space or for all. */
struct iptng_totals {
  uint64_t instructions;
  uint64_t blocks;
  uint64_t edges;
  uint64_t errors;
  uint64_t gaps; /**< Overflows, where the processor lost trace. */
};

struct iptng_space {
  uint64_t cr3;  /**< pt_asid_no_cr3 if the trace has not said. */
  uint64_t vmcs; /**< pt_asid_no_vmcs likewise. */
  struct iptng_totals totals;
};

enum iptng_edge_kind {
  iptng_edge_not_taken, /**< A conditional branch, to the address behind it. */
  iptng_edge_taken,     /**< A conditional branch, to any other. */
  iptng_edge_jump,
  iptng_edge_indirect_jump,
  iptng_edge_call,
  iptng_edge_indirect_call,
  iptng_edge_return,
  iptng_edge_far /**< A system call, a return from one, or any other far transfer. */
};

/** An executed branch, and the instruction executed next. There is no edge into an interrupt
 * handler or untraced code, or across a gap or an error. */
struct iptng_edge_count {
  uint64_t from;
  uint64_t to;
  uint64_t count;
  uint32_t space; /**< That of `from`: an index into iptng_counter_spaces(). */
  uint32_t kind;  /**< An iptng_edge_kind. */
};

/** Instructions that are adjacent in memory and ran in a row, up to a branch or an interruption.
 * Blocks overlap where execution enters or leaves the same code at different places. */
struct iptng_block_count {
  uint64_t first;
  uint64_t last; /**< The address of the last instruction. */
  uint64_t count;
  uint64_t ninsn;
  uint32_t space;
  uint32_t mode; /**< A pt_exec_mode. */
};

/** An error or a gap. */
struct iptng_problem {
  uint64_t trace;  /**< How many calls of iptng_counter_add() came before, since the last reset. */
  uint64_t offset; /**< In that trace. */
  uint64_t ip;     /**< Where decoding stopped, or resumed after a gap; or 0. */
  uint32_t space;
  int32_t error; /**< A negated pt_error_code, or 0 for a gap. */
};

struct iptng_range {
  uint64_t first;
  uint64_t last; /**< Included. */
};

struct iptng_counter;

/** A new counter, or NULL if `params` are invalid or memory is short. */
extern pt_export struct iptng_counter* iptng_counter_alloc(
    const struct iptng_counter_params* params);

extern pt_export void iptng_counter_free(struct iptng_counter* counter);

/** Adds the counts of a trace; of all of it if `params` is NULL. Errors in the trace are counted,
 * and are no failure. After a failure the counts are incomplete until the next reset. */
extern pt_export int iptng_counter_add(struct iptng_counter* counter,
                                       const struct pt_config* config,
                                       const struct iptng_trace_params* params);

/** Sets all counts to zero, and keeps the caches. */
extern pt_export int iptng_counter_reset(struct iptng_counter* counter);

extern pt_export int iptng_counter_totals(struct iptng_counter* counter,
                                          struct iptng_totals* totals, size_t size);

/* Each of these four gives an array that the counter owns until the next add or reset. */

/** Sorted by cr3, then vmcs. */
extern pt_export int iptng_counter_spaces(struct iptng_counter* counter,
                                          const struct iptng_space** spaces, size_t* count);

/** Sorted by space, from, to and kind. */
extern pt_export int iptng_counter_edges(struct iptng_counter* counter,
                                         const struct iptng_edge_count** edges, size_t* count);

/** Sorted by space, first, last, ninsn and mode. */
extern pt_export int iptng_counter_blocks(struct iptng_counter* counter,
                                          const struct iptng_block_count** blocks, size_t* count);

/** The first IPTNG_MAX_PROBLEMS, sorted by trace and offset. */
extern pt_export int iptng_counter_problems(struct iptng_counter* counter,
                                            const struct iptng_problem** problems, size_t* count);

/** Adds each edge's count to the byte of `bitmap` that its two addresses hash to, up to 255. `size`
 * is a power of two. With `ranges`, only edges that have both ends in one range or another. */
extern pt_export int iptng_counter_bitmap(struct iptng_counter* counter, uint8_t* bitmap,
                                          size_t size, const struct iptng_range* ranges,
                                          size_t range_count);

#ifdef __cplusplus
}
#endif

#endif
