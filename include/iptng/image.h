/* Code that is not in a file, for JITs, emulators and patched kernels. See
 * iptng_image_add_memory(3).
 *
 * These work on any pt_image, and so with every decoder. Each returns 0, or a negated
 * pt_error_code and then changes nothing.
 */
#ifndef IPTNG_IMAGE_H
#define IPTNG_IMAGE_H

#include <intel-pt.h>

#ifdef __cplusplus
extern "C" {
#endif

enum iptng_memory_flag {
  /** Do not copy the bytes. They must then outlive every image and decoder that has the section,
   * and each change to them must be followed by iptng_image_invalidate(). */
  iptng_memory_borrow = 1 << 0
};

/** Places `size` bytes of the caller's memory at `vaddr`, with isid 0. As with a file, older
 * sections in matching address spaces are cut where they overlap it. */
extern pt_export int iptng_image_add_memory(struct pt_image* image, const void* bytes,
                                            uint64_t size, const struct pt_asid* asid,
                                            uint64_t vaddr, uint32_t flags);

/** Says that the code in this range has changed, in borrowed memory or behind a stable callback. */
extern pt_export int iptng_image_invalidate(struct pt_image* image, uint64_t vaddr, uint64_t size,
                                            const struct pt_asid* asid);

/** Like pt_image_set_callback(), with the promise that `callback` gives the same bytes for an
 * address until they are invalidated. It is then asked once for each, and its code is decoded as
 * fast as a file's. */
extern pt_export int iptng_image_set_stable_callback(struct pt_image* image,
                                                     read_memory_callback_t* callback,
                                                     void* context);

#ifdef __cplusplus
}
#endif

#endif
