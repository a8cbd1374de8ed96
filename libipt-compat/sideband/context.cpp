#include "handles.hpp"

using iptng::compat::core;

int pt_sb_get_context_by_pid(pt_sb_context** context, pt_sb_session* session, uint32_t pid) {
  if (context == nullptr || session == nullptr) return -pte_invalid;
  pt_sb_context* const found = core(session)->find_or_create(pid);
  if (found == nullptr) return -pte_nomem;
  *context = found;
  return 0;
}

int pt_sb_find_context_by_pid(pt_sb_context** context, pt_sb_session* session, uint32_t pid) {
  if (context == nullptr || session == nullptr) return -pte_invalid;
  *context = core(session)->find(pid);
  return 0;
}

int pt_sb_remove_context(pt_sb_session* session, pt_sb_context* context) {
  if (session == nullptr || context == nullptr) return -pte_invalid;
  return core(session)->remove(*core(context)) ? 0 : -pte_nosync;
}

int pt_sb_ctx_get(pt_sb_context* context) {
  if (context == nullptr) return -pte_invalid;
  if (core(context)->references() >= UINT16_MAX) return -pte_overflow;
  core(context)->retain();
  return 0;
}

int pt_sb_ctx_put(pt_sb_context* context) {
  if (context == nullptr) return -pte_invalid;
  core(context)->release();
  return 0;
}

pt_image* pt_sb_ctx_image(const pt_sb_context* context) {
  return context != nullptr ? core(context)->image() : nullptr;
}

int pt_sb_ctx_mmap(pt_sb_session* session, pt_sb_context* context, const char* filename,
                   uint64_t offset, uint64_t size, uint64_t vaddr) {
  if (context == nullptr) return -pte_internal;
  return core(context)->map(pt_sb_iscache(session), filename, offset, size, vaddr);
}

int pt_sb_ctx_switch_to(pt_image** image, pt_sb_session* session, const pt_sb_context* context) {
  if (image == nullptr || session == nullptr || context == nullptr) return -pte_internal;
  return core(session)->switch_to(*core(context), *image);
}
