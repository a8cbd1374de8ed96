// The objects behind libipt-sb's opaque pointers.
#pragma once

#include "sideband/session.hpp"

namespace iptng::compat {

inline sideband::Session* core(pt_sb_session* session) {
  return static_cast<sideband::Session*>(session);
}

inline sideband::Context* core(pt_sb_context* context) {
  return static_cast<sideband::Context*>(context);
}

inline const sideband::Context* core(const pt_sb_context* context) {
  return static_cast<const sideband::Context*>(context);
}

}  // namespace iptng::compat
