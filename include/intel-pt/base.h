/* Version, errors and status flags. Part of <intel-pt.h>. */
#ifndef INTEL_PT_BASE_H
#define INTEL_PT_BASE_H

#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef pt_export
#if defined(__GNUC__) && !defined(_WIN32)
#define pt_export __attribute__((visibility("default")))
#else
#define pt_export
#endif
#endif

/** The version of the libipt interface that this header declares. */
#define LIBIPT_VERSION_MAJOR 2
#define LIBIPT_VERSION_MINOR 2
#define LIBIPT_VERSION_PATCH 0
#define LIBIPT_VERSION ((LIBIPT_VERSION_MAJOR << 8) + LIBIPT_VERSION_MINOR)

struct pt_version {
  uint8_t major;
  uint8_t minor;
  uint16_t patch;
  uint32_t build;
  const char* ext; /**< A static string, never NULL. */
};

/** The version of the libipt interface that the loaded library implements. */
extern pt_export struct pt_version pt_library_version(void);

/** Causes of failure. Functions return them negated. */
enum pt_error_code {
  pte_ok,
  pte_internal,          /**< A state that should be impossible, or a callback broke its rules. */
  pte_invalid,           /**< An argument is NULL or out of range. */
  pte_nosync,            /**< The decoder needs a successful sync call first. */
  pte_bad_opc,           /**< These bytes start no known packet. */
  pte_bad_packet,        /**< A known packet has an impossible payload. */
  pte_bad_context,       /**< A packet or event cannot occur at this point. */
  pte_eos,               /**< The trace has ended. */
  pte_bad_query,         /**< The trace does not fit the code or the query. */
  pte_nomem,             /**< Out of memory, or too many events at once. */
  pte_bad_config,        /**< The configuration lacks something. */
  pte_noip,              /**< An address is needed and the trace has given none. */
  pte_ip_suppressed,     /**< An address is needed and its packet omits it. */
  pte_nomap,             /**< The image has no code at this address. */
  pte_bad_insn,          /**< The code at this address is not a whole instruction. */
  pte_no_time,           /**< No TSC packet has been seen yet. */
  pte_no_cbr,            /**< No CBR packet has been seen yet. */
  pte_bad_image,         /**< No such section, or its file has changed. */
  pte_bad_lock,          /**< A lock failed. */
  pte_not_supported,     /**< The library cannot do this. */
  pte_retstack_empty,    /**< A compressed return has no call to return to. */
  pte_bad_retcomp,       /**< A compressed return is marked as not taken. */
  pte_bad_status_update, /**< A PSB header contradicts the trace before it. */
  pte_no_enable,         /**< There are branches in the trace while tracing is off. */
  pte_event_ignored,     /**< An event must be fetched first. */
  pte_overflow,          /**< A counter or a store of branch outcomes is full. */
  pte_bad_file,          /**< A file cannot be found or read. */
  pte_bad_cpu            /**< The processor is not one that records PT. */
};

/** The error in a function's result; pte_ok if it succeeded. */
static inline enum pt_error_code pt_errcode(int status) {
  return status >= 0 ? pte_ok : (enum pt_error_code)(-status);
}

/** A static description of an error code, which must not be negated. Never NULL. */
extern pt_export const char* pt_errstr(enum pt_error_code code);

/** Flags in a successful result of the query, instruction and block decoders. */
enum pt_status_flag {
  pts_event_pending = 1 << 0, /**< Fetch an event before asking for anything else. */
  pts_ip_suppressed = 1 << 1, /**< There is no address, as when tracing is off. */
  pts_eos = 1 << 2            /**< All trace has been used. */
};

/** The size of the code being executed. */
enum pt_exec_mode { ptem_unknown, ptem_16bit, ptem_32bit, ptem_64bit };

#ifdef __cplusplus
}
#endif

#endif
