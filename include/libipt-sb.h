/* Sideband correlation for Intel Processor Trace. Link with -lipt-sb -lipt.
 *
 * A trace does not say which process ran or what code it had mapped. The operating system logs
 * that on the side, in timestamped records. A session replays those records in step with the
 * trace, keeps a memory image for each process, and tells you when to decode from another one:
 *
 * 1. Make a session for each trace decoder, fill its kernel image and set its notifiers.
 * 2. Add a sideband decoder for each source of records, and call pt_sb_init_decoders().
 * 3. Pass every event of the trace decoder to pt_sb_event(), and set the trace decoder to each
 *    image that it hands you.
 * 4. Free the session when the trace decoder no longer reads from those images.
 *
 * Rules for all functions:
 *
 * - An int result is zero on success and a negated pt_error_code on failure.
 * - A pointer argument is required unless its description says otherwise. NULL gives -pte_invalid,
 *   or NULL where a pointer is returned.
 * - Use a session and its contexts from one thread at a time. Sessions may share a section cache.
 * - Callbacks run on the calling thread and must not call pt_sb_event(), pt_sb_dump() or
 *   pt_sb_free() on their session. A C++ exception thrown by one, other than a `dtor`, passes
 *   through; the session can then be freed.
 */
#ifndef LIBIPT_SB_H
#define LIBIPT_SB_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "intel-pt.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The version of the libipt-sb interface that this header declares. */
#define LIBIPT_SB_VERSION_MAJOR 2
#define LIBIPT_SB_VERSION_MINOR 2
#define LIBIPT_SB_VERSION_PATCH 0
#define LIBIPT_SB_VERSION ((LIBIPT_SB_VERSION_MAJOR << 8) + LIBIPT_SB_VERSION_MINOR)

/* Sessions */

/** The sideband of one trace decoder: sideband decoders, contexts, kernel code and notifiers. */
struct pt_sb_session;

/** An empty session. Files are mapped through `iscache`, which may be NULL and must outlive it. */
extern pt_export struct pt_sb_session* pt_sb_alloc(struct pt_image_section_cache* iscache);

/** Frees a session and its sideband decoders, and lets go of its contexts. Ignores NULL. */
extern pt_export void pt_sb_free(struct pt_sb_session* session);

/** The cache that was given to pt_sb_alloc(). */
extern pt_export struct pt_image_section_cache* pt_sb_iscache(struct pt_sb_session* session);

/** The sections that each context starts with. The session owns the image; fill it first. */
extern pt_export struct pt_image* pt_sb_kernel_image(struct pt_sb_session* session);

/** Starts the sideband decoders added since the last call. One without a record is destroyed. */
extern pt_export int pt_sb_init_decoders(struct pt_sb_session* session);

/** How to print records. With none of these, nothing is printed. */
enum pt_sb_print_flag {
  ptsbp_compact = 1 << 0,     /**< A line for each record. */
  ptsbp_verbose = 1 << 1,     /**< A line for each field. */
  ptsbp_filename = 1 << 2,    /**< Start with the name of the record's file. */
  ptsbp_file_offset = 1 << 3, /**< Start with the record's offset. */
  ptsbp_tsc = 1 << 4          /**< Start with the record's timestamp, if it has one. */
};

/** Applies all records up to the time of `event`, of which `size` is your sizeof.
 *
 * If another process now runs, its image is stored in `*image`; the session owns it. Otherwise
 * `*image` is left alone. With a NULL `image`, all sideband decoders act as secondary. Records are
 * printed to `stream` according to `flags`, unless it is NULL.
 *
 * A sideband decoder that fails is dropped, and the call still succeeds.
 */
extern pt_export int pt_sb_event(struct pt_sb_session* session, struct pt_image** image,
                                 const struct pt_event* event, size_t size, FILE* stream,
                                 uint32_t flags);

/** Prints all records up to the time `tsc`, and discards them without applying them. */
extern pt_export int pt_sb_dump(struct pt_sb_session* session, FILE* stream, uint32_t flags,
                                uint64_t tsc);

/* Errors and warnings */

/** Warnings: decoding goes on, but may lack code or use the wrong code. */
enum pt_sb_error_code {
  ptse_ok,
  ptse_lost,        /**< Records are missing. */
  ptse_trace_lost,  /**< Trace is missing. */
  ptse_section_lost /**< A mapping has no file to read its code from. */
};

/** A static description of a warning. Never NULL. */
extern pt_export const char* pt_sb_errstr(enum pt_sb_error_code code);

/** Hears of a problem with the record at `offset` of a perf_event sideband file.
 *
 * `code` is a negated pt_error_code or a positive pt_sb_error_code. Return 0 to go on, or a
 * negative number to give up that file. A record that cannot be parsed ends its file either way.
 */
typedef int(pt_sb_error_notifier_t)(int code, const char* filename, uint64_t offset, void* priv);

/** Sets the error notifier, or removes it if `notifier` is NULL. Returns the previous one. */
extern pt_export pt_sb_error_notifier_t* pt_sb_notify_error(struct pt_sb_session* session,
                                                            pt_sb_error_notifier_t* notifier,
                                                            void* priv);

/* Contexts */

/** One process and its memory image. It lives while it has references; its session holds one. */
struct pt_sb_context;

/** Stores the context of `pid`, which is made from the kernel image if it is new.
 * Adds no reference. */
extern pt_export int pt_sb_get_context_by_pid(struct pt_sb_context** context,
                                              struct pt_sb_session* session, uint32_t pid);

/** Stores the context of `pid`, or NULL if there is none, which is no error. Adds no reference. */
extern pt_export int pt_sb_find_context_by_pid(struct pt_sb_context** context,
                                               struct pt_sb_session* session, uint32_t pid);

/** Makes the session forget a context and drop its reference. -pte_nosync if it is not there. */
extern pt_export int pt_sb_remove_context(struct pt_sb_session* session,
                                          struct pt_sb_context* context);

/** Adds a reference. Fails with -pte_overflow if there are 65535 already. */
extern pt_export int pt_sb_ctx_get(struct pt_sb_context* context);

/** Drops a reference. The last one takes the context and its image with it. */
extern pt_export int pt_sb_ctx_put(struct pt_sb_context* context);

/** The context's image. Its name is "pid-" and the pid in hex. */
extern pt_export struct pt_image* pt_sb_ctx_image(const struct pt_sb_context* context);

/** Places `size` bytes from `offset` of a file at `vaddr` in the context's image.
 *
 * The section goes through the cache of `session`, which may be NULL. Fails as pt_image_add_file(),
 * and with -pte_internal if `context` is NULL.
 */
extern pt_export int pt_sb_ctx_mmap(struct pt_sb_session* session, struct pt_sb_context* context,
                                    const char* filename, uint64_t offset, uint64_t size,
                                    uint64_t vaddr);

/** Asks the switch notifier, and stores the context's image in `*image` unless it refuses.
 *
 * Adds no reference. Returns the refusal, or -pte_internal if an argument is NULL.
 */
extern pt_export int pt_sb_ctx_switch_to(struct pt_image** image, struct pt_sb_session* session,
                                         const struct pt_sb_context* context);

/** Hears of a switch to `context`. Return 0 to allow it, or a negative number to refuse. */
typedef int(pt_sb_ctx_switch_notifier_t)(const struct pt_sb_context* context, void* priv);

/** Sets the switch notifier, or removes it if `notifier` is NULL. Returns the previous one. */
extern pt_export pt_sb_ctx_switch_notifier_t* pt_sb_notify_switch(
    struct pt_sb_session* session, pt_sb_ctx_switch_notifier_t* notifier, void* priv);

/* Your own sideband decoders */

/** A source of records, of which one at a time is current.
 *
 * After a negative result, or if a callback that is needed is NULL, only `dtor` is called again.
 * The exception is -pte_eos from `fetch` within pt_sb_event(): then `apply` goes on until it fails.
 */
struct pt_sb_decoder_config {
  size_t size; /**< Your sizeof this structure. */

  /** Moves to the next record and stores its timestamp. Returns -pte_eos if there is none. */
  int (*fetch)(struct pt_sb_session* session, uint64_t* tsc, void* priv);

  /** Called for the current record when its timestamp is at most `event->tsc`, and once more for
   * each event after all such records. `image` is for pt_sb_ctx_switch_to(), and NULL unless the
   * decoder is primary. */
  int (*apply)(struct pt_sb_session* session, struct pt_image** image, const struct pt_event* event,
               void* priv);

  /** Prints the current record according to `flags`, a set of pt_sb_print_flag. */
  int (*print)(struct pt_sb_session* session, FILE* stream, uint32_t flags, void* priv);

  /** Releases `priv`. It is called once, and may be NULL. */
  void (*dtor)(void* priv);

  void* priv;           /**< Passed to each callback. */
  uint32_t primary : 1; /**< The records are of the traced CPU or thread, so they switch images. */
};

/** Adds a sideband decoder. `config` is copied. On failure `dtor` is not called. */
extern pt_export int pt_sb_alloc_decoder(struct pt_sb_session* session,
                                         const struct pt_sb_decoder_config* config);

/* Linux perf_event records */

/** The `perf_event_attr.sample_type` of the event that has this PERF_SAMPLE_IDENTIFIER. */
struct pev_sample_type {
  uint64_t identifier;
  uint64_t sample_type;
};

/* C++ has flexible array members only as an extension. */
#if defined(__cplusplus) && defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpedantic"
#endif

/** The sample types of a file that mixes the records of several events. */
struct pev_sample_config {
  uint8_t nstypes; /**< The length of `stypes`. */
  struct pev_sample_type stypes[];
};

#if defined(__cplusplus) && defined(__GNUC__)
#pragma GCC diagnostic pop
#endif

/** A file of bare perf_event records, from events that were opened with `sample_id_all`. */
struct pt_sb_pevent_config {
  size_t size; /**< Your sizeof this structure. */

  const char* filename;
  size_t begin; /**< The offset of the first record. Reported offsets count from here. */
  size_t end;   /**< The offset after the last record, or 0 for the end of the file. */

  const char* sysroot; /**< Put before the name of each mapped file. May be NULL. */

  /** Files that hold the code of [vdso], for each kind of process. They may be NULL. */
  const char* vdso_x64;
  const char* vdso_x32;
  const char* vdso_ia32;

  uint64_t tsc_offset;   /**< Records apply this many ticks earlier. It is read as signed. */
  uint64_t sample_type;  /**< As in `perf_event_attr`. */
  uint64_t kernel_start; /**< The lowest kernel address. UINT64_MAX for a user-only trace. */

  /** As in `perf_event_mmap_page`. They turn a record's time into a time-stamp counter value. */
  uint16_t time_shift;
  uint32_t time_mult;
  uint64_t time_zero;

  uint32_t primary : 1; /**< The records are of the traced CPU or thread, so they switch images. */

  /** Overrides `sample_type` for the identifiers that it lists. May be NULL. */
  struct pev_sample_config* sample_config;
};

/** Adds a sideband decoder for a perf_event file. The records and all of `config` are copied.
 *
 * Fails with -pte_bad_file if the file cannot be read or is not seekable, and with -pte_invalid for
 * a bad range or a path of 4096 bytes or more. Bad records go to the error notifier later.
 */
extern pt_export int pt_sb_alloc_pevent_decoder(struct pt_sb_session* session,
                                                const struct pt_sb_pevent_config* config);

#ifdef __cplusplus
}
#endif

#endif
