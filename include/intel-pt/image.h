/* The traced program's code. Part of <intel-pt.h>. */
#ifndef INTEL_PT_IMAGE_H
#define INTEL_PT_IMAGE_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

/** An address space. Two match if each field is equal, or a wildcard in one of them.
 *
 * Where a function takes one, NULL matches every address space.
 */
struct pt_asid {
  size_t size; /**< Your sizeof this structure. Fields beyond it are wildcards. */
  uint64_t cr3;
  uint64_t vmcs;
};

/** The wildcards. */
static const uint64_t pt_asid_no_cr3 = 0xffffffffffffffffULL;
static const uint64_t pt_asid_no_vmcs = 0xffffffffffffffffULL;

/** Makes an address space that matches all others. */
static inline void pt_asid_init(struct pt_asid* asid) {
  asid->size = sizeof(*asid);
  asid->cr3 = pt_asid_no_cr3;
  asid->vmcs = pt_asid_no_vmcs;
}

/** Numbered sections of files, each with a load address, for any number of images and threads.
 *
 * Decoders whose images take sections from one cache share the bytes and the code decoded from
 * them. A file is opened when its bytes are first needed, and must not change after it is added:
 * that gives -pte_bad_image, or SIGBUS if it is shortened while mapped.
 */
struct pt_image_section_cache;

/** An empty cache without a limit. `name` is copied and may be NULL. */
extern pt_export struct pt_image_section_cache* pt_iscache_alloc(const char* name);

/** Frees a cache that no other thread is using. Images keep the sections that they took. */
extern pt_export void pt_iscache_free(struct pt_image_section_cache* iscache);

/** Bounds the memory for idle sections, their decoded code included, to `limit` bytes.
 *
 * The least recently used are unloaded first, and loaded again when needed. 0 unloads all that
 * are idle. A decoder holds those that it has run in until it next decodes, and two even then.
 * Returns 0.
 */
extern pt_export int pt_iscache_set_limit(struct pt_image_section_cache* iscache, uint64_t limit);

/** The cache's name, or NULL if it has none. */
extern pt_export const char* pt_iscache_name(const struct pt_image_section_cache* iscache);

/** Adds `size` bytes from `offset` of a file, or as many as it has, loaded at `vaddr`.
 *
 * Returns the section's positive identifier (isid), the same one for the same section. Fails with
 * -pte_bad_file if there is no such file, and -pte_invalid if `offset` is not inside it.
 */
extern pt_export int pt_iscache_add_file(struct pt_image_section_cache* iscache,
                                         const char* filename, uint64_t offset, uint64_t size,
                                         uint64_t vaddr);

/** Copies up to `size` bytes, and at most 65535, from address `vaddr` of a section.
 *
 * Returns their number. Fails with -pte_nomap outside the section, -pte_bad_image for an unknown
 * `isid` or a changed file, -pte_bad_file for an unreadable one, and -pte_invalid for `size` 0.
 */
extern pt_export int pt_iscache_read(struct pt_image_section_cache* iscache, uint8_t* buffer,
                                     uint64_t size, int isid, uint64_t vaddr);

/** The memory from which a decoder reads instructions: sections, and a callback for the rest.
 *
 * It may be changed between any two calls of a decoder. Decoding counts as using it, so each
 * thread needs an image of its own.
 */
struct pt_image;

/** An empty image. `name` is copied and may be NULL. */
extern pt_export struct pt_image* pt_image_alloc(const char* name);

/** Frees an image. A decoder that is set to it can still be freed, or set to another. */
extern pt_export void pt_image_free(struct pt_image* image);

/** The image's name, or NULL if it has none. */
extern pt_export const char* pt_image_name(const struct pt_image* image);

/** Places part of a file at `vaddr`, with isid 0. Returns 0, or fails as pt_iscache_add_file().
 *
 * The newest section wins: older ones in matching address spaces are cut where they overlap it.
 */
extern pt_export int pt_image_add_file(struct pt_image* image, const char* filename,
                                       uint64_t offset, uint64_t size, const struct pt_asid* asid,
                                       uint64_t vaddr);

/** Places a cache's section at its load address. Returns 0, or -pte_bad_image if there is none. */
extern pt_export int pt_image_add_cached(struct pt_image* image,
                                         struct pt_image_section_cache* iscache, int isid,
                                         const struct pt_asid* asid);

/** Places all sections of `src` in `image`. Returns how many were left out for lack of memory. */
extern pt_export int pt_image_copy(struct pt_image* image, const struct pt_image* src);

/** Removes the sections that were added under exactly this file name, in matching address spaces.
 * Returns how many; each piece of a section that was cut counts. */
extern pt_export int pt_image_remove_by_filename(struct pt_image* image, const char* filename,
                                                 const struct pt_asid* asid);

/** Removes all sections in matching address spaces. Returns how many. */
extern pt_export int pt_image_remove_by_asid(struct pt_image* image, const struct pt_asid* asid);

/** Stores up to `size` bytes of the code at `ip` in `buffer`, and returns their positive number.
 *
 * Return -pte_nomap if there is no code; any negative result reaches the decoder's caller. `size`
 * may exceed one instruction. After a refusal the decoder asks for less. It asks again whenever an
 * address executes again, so the answer may change over time.
 */
typedef int(read_memory_callback_t)(uint8_t* buffer, size_t size, const struct pt_asid* asid,
                                    uint64_t ip, void* context);

/** Sets the callback for addresses that no section covers. NULL removes it. Returns 0. */
extern pt_export int pt_image_set_callback(struct pt_image* image, read_memory_callback_t* callback,
                                           void* context);

#ifdef __cplusplus
}
#endif

#endif
