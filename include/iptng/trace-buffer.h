/* A bounded log of variable-size records that threads and processes append to without locks.
 *
 * A trace lives in a block of memory that the caller owns, and holds no addresses. Its creator
 * calls describe, allocate and init, in that order; anyone else calls open. Then all may reserve,
 * query, read and write at once. See iptng-trace-buffer(7).
 */
#ifndef IPTNG_TRACE_BUFFER_H
#define IPTNG_TRACE_BUFFER_H

#include <stddef.h>
#include <stdint.h>

#if !defined(__GCC_ATOMIC_LLONG_LOCK_FREE) || __GCC_ATOMIC_LLONG_LOCK_FREE != 2
#error "The trace buffer needs the __atomic built-ins of GCC or Clang, lock-free for 64 bits."
#endif

#ifdef __cplusplus
extern "C" {
#endif

#ifndef iptng_export
#define iptng_export __attribute__((visibility("default")))
#endif

/** The version of the stored format that this header writes. */
#define IPTNG_TRACE_FORMAT_VERSION 1

/** Causes of failure. Functions return 0, or one of these negated. */
enum iptng_trace_error {
  iptng_trace_invalid = 1, /**< An argument is NULL or out of range. */
  iptng_trace_bad_order,   /**< The handle has missed a step, or is allocated twice. */
  iptng_trace_bad_config,  /**< No trace can have this description. */
  iptng_trace_no_room,     /**< The allocator refused, or the block ends before the trace does. */
  iptng_trace_misaligned,  /**< The block or the offset in it is not aligned. */
  iptng_trace_bad_magic,   /**< No trace starts at this offset. */
  iptng_trace_bad_version, /**< The trace has a format that this library does not know. */
  iptng_trace_damaged,     /**< The header contradicts itself. */
  iptng_trace_full,        /**< The trace takes no more records. */
  iptng_trace_bad_range,   /**< These bytes are not all in reserved records. */
  iptng_trace_busy         /**< A writer has filled the trace, and has yet to note its size. */
};

/** A static description of a function's result. Never NULL. */
extern iptng_export const char* iptng_trace_strerror(int status);

/** The description of a trace. Zero it first. */
struct iptng_trace_config {
  size_t size;              /**< sizeof(struct iptng_trace_config). */
  uint64_t max_size;        /**< The room for records, in bytes. */
  uint64_t max_record_size; /**< From 1 to max_size. */
  uint32_t max_writers;     /**< How many reservations may be under way at once; 0 means 4096. */
  uint32_t alignment;       /**< Of the first record in the block: a power of two; 0 means 64. */
};

/** The start of a trace in its block. It is here for the inline functions: do not touch it. */
struct iptng_trace_header {
  uint64_t magic;
  uint32_t version;
  uint32_t reserved0;
  uint64_t max_size;
  uint64_t max_record_size;
  uint32_t max_writers;
  uint32_t alignment;
  uint64_t checksum;
  uint64_t closed;     /* 1 once a reservation has failed. */
  uint64_t final_size; /* Where the first one that failed would have started. */
  uint64_t cursor;     /* The sum of all sizes asked for. It has a cache line to itself. */
  uint64_t reserved1[7];
};

/** One process's handle on a trace. It owns nothing and may be copied. Its fields are private. */
struct iptng_trace {
  struct iptng_trace_header* header;
  uint8_t* block;
  uint64_t begin;
  uint64_t allocated;
  uint64_t max_size;
  uint64_t max_record_size;
  uint32_t max_writers;
  uint32_t alignment;
  uint64_t reserved[5];
};

/** Starts a handle on a new trace. It needs no block yet. */
extern iptng_export int iptng_trace_describe(struct iptng_trace* trace,
                                             const struct iptng_trace_config* config);

/** Claims `size` bytes of a block at a multiple of `alignment`, stores their offset and returns 0.
 * Any other result is a refusal. */
typedef int(iptng_trace_allocator_t)(uint64_t size, uint64_t alignment, uint64_t* offset,
                                     void* context);

/** Claims the room of a described trace, with one call of `allocator`. It needs no block yet. */
extern iptng_export int iptng_trace_allocate(struct iptng_trace* trace,
                                             iptng_trace_allocator_t* allocator, void* context);

enum iptng_trace_init_flag {
  iptng_trace_no_zero = 1 << 0 /**< Leave the room for records as it is. */
};

/** Makes an allocated trace empty: writes its header, and zeroes the room for records. */
extern iptng_export int iptng_trace_init(struct iptng_trace* trace, void* block, size_t block_size,
                                         uint32_t flags);

/** Starts a handle on the trace that was allocated at `offset`. The block need not be trusted. */
extern iptng_export int iptng_trace_open(struct iptng_trace* trace, void* block, size_t block_size,
                                         uint64_t offset);

/** Takes the next `size` bytes as a record, and stores the offset in the block of its byte number
 * `within`. Wait-free, and safe in a signal handler. */
static inline int iptng_trace_reserve(const struct iptng_trace* trace, uint64_t size,
                                      uint64_t within, uint64_t* offset) {
  struct iptng_trace_header* header;
  uint64_t start;
  if (!trace || !offset) return -iptng_trace_invalid;
  header = trace->header;
  if (!header) return -iptng_trace_bad_order;
  if (size > trace->max_record_size || within >= size) return -iptng_trace_invalid;

  /* A writer that fails closes the trace before it returns. So only reservations that were under
   * way by then move the cursor past max_size, and it cannot wrap. */
  if (__atomic_load_n(&header->closed, __ATOMIC_SEQ_CST)) return -iptng_trace_full;
  start = __atomic_fetch_add(&header->cursor, size, __ATOMIC_RELAXED);
  if (__builtin_expect(start > trace->max_size - size, 0)) {
    /* Only the first to fail starts within the trace. */
    if (start <= trace->max_size) __atomic_store_n(&header->final_size, start, __ATOMIC_RELEASE);
    __atomic_store_n(&header->closed, 1, __ATOMIC_SEQ_CST);
    return -iptng_trace_full;
  }
  *offset = trace->begin + start + within;
  return 0;
}

/** The same, but stores that byte's address. */
static inline int iptng_trace_reserve_address(const struct iptng_trace* trace, uint64_t size,
                                              uint64_t within, void** address) {
  uint64_t offset = 0;
  const int status =
      address ? iptng_trace_reserve(trace, size, within, &offset) : -iptng_trace_invalid;
  if (status == 0) *address = trace->block + offset;
  return status;
}

struct iptng_trace_info {
  uint64_t size;      /**< The sum of the sizes of all reserved records. */
  uint64_t truncated; /**< 1 if a record was refused because the trace was full, else 0. */
  uint64_t allocated; /**< The bytes claimed in the block, header included; 0 until then. */
  uint64_t begin;     /**< The offset in the block of the first record; 0 until allocated. */
  uint64_t max_size;
  uint64_t max_record_size;
};

/** Fills `info`, whose sizeof is `size`. Works from iptng_trace_describe() on. */
extern iptng_export int iptng_trace_query(const struct iptng_trace* trace,
                                          struct iptng_trace_info* info, size_t size);

/** Copy bytes out of and into reserved records, all or none. `position` counts from the first
 * record: it is an offset in the block less iptng_trace_info.begin. */
extern iptng_export int iptng_trace_read(const struct iptng_trace* trace, uint64_t position,
                                         void* buffer, size_t size);
extern iptng_export int iptng_trace_write(const struct iptng_trace* trace, uint64_t position,
                                          const void* buffer, size_t size);

#ifdef __cplusplus
}
#endif

#endif
