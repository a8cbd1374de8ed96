#include <algorithm>
#include <cstring>

#include "handles.hpp"
#include "packet/wire.hpp"
#include "platform/allocation.hpp"

using iptng::compat::core;

pt_sb_session* pt_sb_alloc(pt_image_section_cache* iscache) {
  try {
    return new iptng::sideband::Session(iscache);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void pt_sb_free(pt_sb_session* session) { delete core(session); }

pt_image_section_cache* pt_sb_iscache(pt_sb_session* session) {
  return session != nullptr ? core(session)->cache() : nullptr;
}

pt_image* pt_sb_kernel_image(pt_sb_session* session) {
  return session != nullptr ? core(session)->kernel_image() : nullptr;
}

pt_sb_error_notifier_t* pt_sb_notify_error(pt_sb_session* session, pt_sb_error_notifier_t* notifier,
                                           void* priv) {
  return session != nullptr ? core(session)->on_error.set(notifier, priv) : nullptr;
}

pt_sb_ctx_switch_notifier_t* pt_sb_notify_switch(pt_sb_session* session,
                                                 pt_sb_ctx_switch_notifier_t* notifier,
                                                 void* priv) {
  return session != nullptr ? core(session)->on_switch.set(notifier, priv) : nullptr;
}

int pt_sb_alloc_decoder(pt_sb_session* session, const pt_sb_decoder_config* config) {
  if (session == nullptr || config == nullptr) return -pte_invalid;
  return iptng::or_nomem([&] {
    core(session)->schedule().add(*config);
    return 0;
  });
}

int pt_sb_init_decoders(pt_sb_session* session) {
  if (session == nullptr) return -pte_invalid;
  core(session)->schedule().start();
  return 0;
}

int pt_sb_event(pt_sb_session* session, pt_image** image, const pt_event* event, size_t size,
                FILE* stream, uint32_t flags) {
  if (session == nullptr || event == nullptr || size < offsetof(pt_event, reserved)) {
    return -pte_invalid;
  }
  pt_event whole;
  std::memset(&whole, 0, sizeof whole);
  std::memcpy(&whole, event, std::min(size, sizeof whole));
  core(session)->schedule().advance(whole, image, stream, flags);
  return 0;
}

int pt_sb_dump(pt_sb_session* session, FILE* stream, uint32_t flags, uint64_t tsc) {
  if (session == nullptr || stream == nullptr) return -pte_invalid;
  core(session)->schedule().dump(tsc, stream, flags);
  return 0;
}

// Programs compare these strings.
const char* pt_sb_errstr(pt_sb_error_code code) {
  switch (iptng::raw_value(code)) {
    case ptse_ok: return "OK";
    case ptse_lost: return "sideband lost";
    case ptse_trace_lost: return "trace lost";
    case ptse_section_lost: return "image section lost";
    default: return "bad errcode";
  }
}
