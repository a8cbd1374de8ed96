/* The release of libipt-ng itself. See iptng_version(3).
 *
 * LIBIPT_VERSION and pt_library_version() give the version of the libipt interface instead.
 */
#ifndef IPTNG_VERSION_H
#define IPTNG_VERSION_H

#include <intel-pt.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The release that this header belongs to. The build takes its number from these lines. */
#define IPTNG_VERSION_MAJOR 1
#define IPTNG_VERSION_MINOR 1
#define IPTNG_VERSION_PATCH 0

/** The release of the loaded library, as "MAJOR.MINOR.PATCH". The text is static. */
extern pt_export const char* iptng_version(void);

#ifdef __cplusplus
}
#endif

#endif
