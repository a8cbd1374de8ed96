/* Reads the Intel PT recordings of Linux perf. Open one and iterate: settings, code and threads all
 * come from the recording. Link with libipt-sb. See iptng-perf-data(7).
 *
 * A function that returns int gives a negated pt_error_code on failure, -pte_eos for an index past
 * the end. What a returned pointer refers to is the reader's, lasts until it is closed unless
 * stated otherwise, and may grow at its end in later releases. A reader is for one thread at a
 * time, except where noted.
 */
#ifndef IPTNG_PERF_DATA_H
#define IPTNG_PERF_DATA_H

#include <intel-pt.h>
#include <iptng/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Opening. */

enum iptng_perf_flag {
  iptng_perf_timeless = 1 << 0,      /**< Ignore time, and decode one queue after another. */
  iptng_perf_quick = 1 << 1,         /**< As iptng_stream_quick. */
  iptng_perf_psb_only = 1 << 2,      /**< As iptng_stream_psb_only. */
  iptng_perf_skip_branches = 1 << 3, /**< Plain branches may be left out, for speed. */
  iptng_perf_period_in_ns = 1 << 4   /**< With iptng_period_ticks: `period` is in nanoseconds. */
};

/** How to read. Zero it first. */
struct iptng_perf_options {
  size_t size;             /**< sizeof(struct iptng_perf_options). */
  const char* symfs;       /**< Goes in front of recorded paths. */
  const char* buildid_dir; /**< The build-id cache. NULL is SYMFS/.debug, or else ~/.debug. */
  uint64_t period;
  uint32_t period_type; /**< An iptng_period_type. */
  uint32_t flags;       /**< iptng_perf_flag bits. */
};

struct iptng_perf;

/** Opens a file, named pipe or directory. `options` may be NULL. On failure returns NULL, and
 * writes the cause to `message` unless that is NULL. A damaged recording opens if it has a
 * beginning to decode; see iptng_perf_info.damage. */
extern pt_export struct iptng_perf* iptng_perf_open(const char* path,
                                                    const struct iptng_perf_options* options,
                                                    char* message, size_t message_size);

/** The same for a descriptor, which stays the caller's. A pipe is read to its end first. */
extern pt_export struct iptng_perf* iptng_perf_open_fd(int fd,
                                                       const struct iptng_perf_options* options,
                                                       char* message, size_t message_size);

extern pt_export void iptng_perf_close(struct iptng_perf* perf);

/** The cause and place of the last failure to read, or "". */
extern pt_export const char* iptng_perf_message(const struct iptng_perf* perf);

/* What was recorded. */

enum iptng_perf_mode { iptng_perf_full_mode, iptng_perf_snapshot_mode, iptng_perf_sample_mode };

enum iptng_perf_property {
  iptng_perf_is_pipe = 1 << 0, /**< Written by `perf record -o -`. */
  iptng_perf_is_directory = 1 << 1,
  iptng_perf_is_compressed = 1 << 2,
  iptng_perf_is_per_cpu = 1 << 3,
  iptng_perf_is_timed = 1 << 4, /**< Has time, and iptng_perf_timeless is not set. */
  iptng_perf_has_tsc = 1 << 5,
  iptng_perf_has_mtc = 1 << 6,
  iptng_perf_has_cyc = 1 << 7,
  iptng_perf_has_branches = 1 << 8,
  iptng_perf_has_return_compression = 1 << 9,
  iptng_perf_has_user = 1 << 10,
  iptng_perf_has_kernel = 1 << 11,
  iptng_perf_has_event_trace = 1 << 12, /**< The processor reports the interrupt flag. */
  iptng_perf_lacks_tnt =
      1 << 13 /**< Recorded with notnt: it is decoded as with iptng_perf_quick. */
};

/** One event of `perf record -e`. */
struct iptng_perf_event {
  const char* name;     /**< "" if it was not recorded. */
  const void* attr;     /**< Its struct perf_event_attr, zero-filled to at least 256 bytes. */
  uint64_t sample_type; /**< As in `attr`. */
  uint64_t samples;     /**< How many SAMPLE records it has. */
  uint64_t counters;    /**< Bit n: the PEBS records of counter n are this event's. */
};

/** No text in it is NULL. */
struct iptng_perf_info {
  uint32_t properties;  /**< iptng_perf_property bits. */
  uint32_t mode;        /**< An iptng_perf_mode. */
  uint32_t switch_mode; /**< 0 none, 1 sched_switch samples, 2 task switches, 3 cpu-wide ones. */
  uint32_t mtc_period;  /**< These four are as in iptng_stream_params. */
  uint32_t tsc_ctc_ratio_n;
  uint32_t tsc_ctc_ratio_d;
  uint32_t max_non_turbo_ratio;
  uint32_t event_count;
  uint32_t queue_count;
  uint32_t binary_count;
  uint64_t trace_size; /**< Bytes to decode, over all queues. */
  uint64_t period;     /**< The one in the options, in ticks if that was in nanoseconds. */
  const struct iptng_perf_event* pt_event;
  const char* cpuid;         /**< Like "GenuineIntel,6,85,4". */
  const char* filter;        /**< The address filters, as given to perf record. */
  const char* kallsyms;      /**< The path of a copy of the traced kernel's symbols. */
  const char* const* damage; /**< What is wrong with the file, and where. Ends with NULL. */
  uint64_t kallsyms_shift;   /**< Add it to those symbols. If it is not 0, ignore the modules'. */
};

extern pt_export const struct iptng_perf_info* iptng_perf_get_info(const struct iptng_perf* perf);

/** NULL if there is no such event. */
extern pt_export const struct iptng_perf_event* iptng_perf_get_event(const struct iptng_perf* perf,
                                                                     uint32_t index);

/** The time in nanoseconds, as perf prints it, of a TSC value. */
extern pt_export uint64_t iptng_perf_tsc_to_time(const struct iptng_perf* perf, uint64_t tsc);

/* Code. */

enum iptng_perf_status {
  iptng_perf_found,
  iptng_perf_missing,
  iptng_perf_changed,  /**< There is a file, but with another build id. It is not used. */
  iptng_perf_anonymous /**< Memory that never was a file. */
};

/** A file that was mapped. Its address is its identity. No text in it is NULL. */
struct iptng_perf_binary {
  const char* name;           /**< As recorded. The kernel is "[kernel.kallsyms]". */
  const char* path;           /**< The file used; or the one refused, or looked for last. */
  const char* build_id;       /**< As recorded, in hex. */
  const char* found_build_id; /**< That of the file refused. */
  uint32_t index;
  uint32_t status;    /**< An iptng_perf_status. */
  uint32_t is_kernel; /**< Non-zero for the kernel, its modules and the code it generates. */
  const char* origin; /**< In words, where the code is from if that is not just `path`. */
  const char* doubt; /**< In words, why it may not be the code that ran. It is used all the same. */
  uint64_t address;  /**< The start of its first mapping. */
  uint64_t mappings; /**< How often it was mapped. */
};

struct iptng_perf_mapping {
  uint64_t start;
  uint64_t end;    /**< Exclusive. */
  uint64_t offset; /**< Of `start` in the file. For the kernel itself, its address. */
  const struct iptng_perf_binary* binary;
};

/** Looks for the file, if that has not been done yet. NULL if there is no such binary. */
extern pt_export const struct iptng_perf_binary* iptng_perf_get_binary(struct iptng_perf* perf,
                                                                       uint32_t index);

/* Decoding. */

enum iptng_perf_sample_kind {
  iptng_perf_state,        /**< A state or error of the decoder, lost trace, or a recorded error. */
  iptng_perf_event_sample, /**< A SAMPLE record of another event. */
  iptng_perf_lost_sideband, /**< Records were dropped: threads and code may be wrong from here. */
  iptng_perf_damage         /**< An entry of iptng_perf_info.damage. These come last. */
};

struct iptng_perf_sample {
  uint32_t kind; /**< An iptng_perf_sample_kind. */
  int32_t queue; /**< Each of these four is -1 if unknown. */
  int32_t cpu;
  int32_t pid;
  int32_t tid;
  uint32_t repeated;   /**< Non-zero for code missing in a file that perf has stopped reporting. */
  uint64_t time;       /**< In nanoseconds, as perf prints it. 0 if unknown. */
  uint64_t generation; /**< While it stays the same, so do pid, tid, comm and the mappings. */
  const char* comm;    /**< Never NULL. A thread without a name is ":TID", as in perf. */
  const struct iptng_state* state; /**< For iptng_perf_state, and otherwise NULL. */
  const char* message; /**< Describes what a record or the file reports. Otherwise NULL. */

  /* The rest is for iptng_perf_event_sample. */
  const struct iptng_perf_event* event;
  uint64_t ip;
  uint64_t addr;
  uint64_t period;
  const uint64_t* callchain; /**< Innermost first, with its PERF_CONTEXT_* marks. */
  uint64_t callchain_size;
};

/** The next sample of the recording in time order, valid until the next call. NULL at the end, and
 * after a failure to read. iptng_perf_message() then describes the failure, or is "" at the end. */
extern pt_export const struct iptng_perf_sample* iptng_perf_next(struct iptng_perf* perf);

/** What is at `address` for the last sample's thread, or NULL. Valid until the next sample. */
extern pt_export const struct iptng_perf_mapping* iptng_perf_find_mapping(struct iptng_perf* perf,
                                                                          uint64_t address);

/** How much of iptng_perf_info.trace_size iptng_perf_next() has read. */
extern pt_export uint64_t iptng_perf_progress(const struct iptng_perf* perf);

/* Cursors. Each is a pass of its own over the samples, and is for one thread at a time. Threads may
 * allocate and use different cursors at once, beside one thread that uses the reader. */

/** Which samples a cursor gives. A state that is of several kinds comes once. */
enum iptng_perf_kind {
  iptng_perf_calls = 1 << 0,        /**< Also system calls, interrupts, and where tracing ends. */
  iptng_perf_returns = 1 << 1,      /**< Also from those, and where tracing begins. */
  iptng_perf_jumps = 1 << 2,        /**< All other taken branches. */
  iptng_perf_instructions = 1 << 3, /**< As the period in the reader's options asks. */
  iptng_perf_events = 1 << 4,       /**< States of any other type, such as PTWRITE and PSB. */
  iptng_perf_errors = 1 << 5,       /**< Also iptng_perf_lost_sideband and iptng_perf_damage. */
  iptng_perf_other_samples = 1 << 6 /**< iptng_perf_event_sample. */
};

/** Zero it first. */
struct iptng_perf_cursor_params {
  size_t size;         /**< sizeof(struct iptng_perf_cursor_params). */
  uint64_t first_time; /**< In nanoseconds. Both ends are included. */
  uint64_t last_time;  /**< 0 is the end of the recording. */
  uint32_t kinds;      /**< iptng_perf_kind bits. 0 is all; fewer are faster. */
  uint32_t threads;    /**< That decode, up to 1024. 0 is 1: the caller's alone. */
};

struct iptng_perf_cursor;

/** A new cursor, which must be freed before the reader is closed. `params` may be NULL. Returns
 * NULL if they are invalid or memory is short. */
extern pt_export struct iptng_perf_cursor* iptng_perf_cursor_alloc(
    const struct iptng_perf* perf, const struct iptng_perf_cursor_params* params);

extern pt_export void iptng_perf_cursor_free(struct iptng_perf_cursor* cursor);

/** Points `*samples` at the next samples in time order, which are valid until the next call.
 * Returns how many there are, 0 at the end, or a negated pt_error_code after a failure. */
extern pt_export int iptng_perf_cursor_read(struct iptng_perf_cursor* cursor,
                                            const struct iptng_perf_sample* const** samples);

/** The cause and place of the cursor's failure, or "". */
extern pt_export const char* iptng_perf_cursor_message(const struct iptng_perf_cursor* cursor);

/** What is at `address` for the thread of a sample of the last read, or NULL. */
extern pt_export const struct iptng_perf_mapping* iptng_perf_cursor_find_mapping(
    const struct iptng_perf_cursor* cursor, const struct iptng_perf_sample* sample,
    uint64_t address);

/* Queues. They are numbered from 0, in the order of their `idx`. */

/** The trace of one cpu or one thread. */
struct iptng_perf_queue {
  uint32_t idx; /**< As recorded. */
  int32_t cpu;  /**< -1 for a thread's. */
  int32_t tid;
  int32_t pid; /**< That of `tid`, or -1. */
  uint64_t buffer_count;
  uint64_t stretch_count;
  uint64_t trace_size; /**< Of all stretches. */
  uint64_t losses;     /**< How often its ring buffer filled up. */
};

/** NULL if there is no such queue. */
extern pt_export const struct iptng_perf_queue* iptng_perf_get_queue(const struct iptng_perf* perf,
                                                                     uint32_t queue);

/** Trace as the recorder copied it out in one go. */
struct iptng_perf_buffer {
  uint64_t size; /**< Bytes stored, padding included. */
  int32_t pid;   /**< -1: perf does not record it. */
  int32_t tid;
  int32_t cpu;
  int32_t consecutive;  /**< Non-zero if the part in use continues the trace before it. */
  uint64_t data_offset; /**< Of the bytes in the file. 0 if they are compressed there. */
  uint64_t offset;      /**< Of the first byte in the queue's stream. */
  uint64_t reference;   /**< A TSC value no earlier than anything in it. */
  uint64_t buffer_nr;   /**< From 0, over all queues. */
  uint64_t use_offset;  /**< The part that is left without overlap and padding. */
  uint64_t use_size;

  /* These are 0 until it is loaded. */
  const uint8_t* data;
  const uint8_t* use_data; /**< data + use_offset. */
  void* mmap_addr;         /**< The mapping that holds `data`. */
  uint64_t mmap_size;
};

/** Describes a buffer in the first `size` bytes of `*buffer`, without loading it. Returns 0. */
extern pt_export int iptng_perf_get_buffer(struct iptng_perf* perf, uint32_t queue, uint64_t index,
                                           struct iptng_perf_buffer* buffer, size_t size);

/** The same, and maps its bytes, in place of what was loaded for this queue before. */
extern pt_export int iptng_perf_load_buffer(struct iptng_perf* perf, uint32_t queue, uint64_t index,
                                            struct iptng_perf_buffer* buffer, size_t size);

/** Unmaps the buffer or stretch that was last loaded for this queue. Returns 0. */
extern pt_export int iptng_perf_release(struct iptng_perf* perf, uint32_t queue);

/* For the classic decoders and the bulk counter. */

/** Trace without a gap: the parts in use of consecutive buffers, joined. */
struct iptng_perf_stretch {
  uint64_t size;
  uint64_t reference;    /**< Of its first buffer. It has the 8 bits that TSC packets lack. */
  uint64_t ends_in_loss; /**< Non-zero if the ring buffer filled up at its end. */
};

/** Describes a stretch in the first `size` bytes of `*stretch`. Returns 0. */
extern pt_export int iptng_perf_get_stretch(struct iptng_perf* perf, uint32_t queue, uint64_t index,
                                            struct iptng_perf_stretch* stretch, size_t size);

/** Copies bytes of a stretch from `offset` on, and returns how many: `size`, or fewer at its end.
 * Several threads may call it at once, so it leaves no message. */
extern pt_export int64_t iptng_perf_read_stretch(const struct iptng_perf* perf, uint32_t queue,
                                                 uint64_t index, uint64_t offset, uint8_t* bytes,
                                                 size_t size);

/** Sets the cpu, errata, timing and address filters of `config`, which pt_config_init() has
 * prepared, and leaves the rest. Returns 0. */
extern pt_export int iptng_perf_get_config(struct iptng_perf* perf, uint32_t queue,
                                           struct pt_config* config);

/** The same, and points `config` at a whole stretch, mapped in place of what was loaded for this
 * queue before. */
extern pt_export int iptng_perf_load_stretch(struct iptng_perf* perf, uint32_t queue,
                                             uint64_t index, struct pt_config* config);

/** Adds the kernel and the code of all that ran in a queue to `image`, for any address space. Where
 * mappings overlap, the last wins. The reader must outlive the image. Returns 0. */
extern pt_export int iptng_perf_get_image(struct iptng_perf* perf, uint32_t queue,
                                          struct pt_image* image);

/* A space is a process for as long as none of its code is replaced. Space 0 is the kernel's. */

struct iptng_perf_space {
  int32_t pid;
  uint32_t mapping_count;
  const char* comm;
  const struct iptng_perf_mapping* mappings; /**< Disjoint, in ascending order. */
};

/** NULL if there is no such space. Valid until the next call. */
extern pt_export const struct iptng_perf_space* iptng_perf_get_space(struct iptng_perf* perf,
                                                                     uint32_t space);

/** Adds the code of one space to `image` under `asid`, which may be NULL. Only space 0 has the
 * kernel's. The reader must outlive the image. Returns 0. */
extern pt_export int iptng_perf_add_space(struct iptng_perf* perf, uint32_t space,
                                          struct pt_image* image, const struct pt_asid* asid);

/** From this TSC value on, a queue's user code is that of `space`; 0 if the thread is unknown. */
struct iptng_perf_turn {
  uint64_t tsc;
  uint64_t space;
};

/** Copies a queue's turns, which ascend from TSC 0, starting with number `first`. Returns how many:
 * `count`, or fewer at their end. A timeless recording has one turn a queue. */
extern pt_export int64_t iptng_perf_read_turns(struct iptng_perf* perf, uint32_t queue,
                                               uint64_t first, struct iptng_perf_turn* turns,
                                               size_t count);

#ifdef __cplusplus
}
#endif

#endif
