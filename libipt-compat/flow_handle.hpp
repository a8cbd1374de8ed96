#pragma once

#include "api/image_handle.hpp"
#include "facade.hpp"
#include "flow/flow.hpp"

namespace iptng::compat {

// What the handles of the instruction and block decoders have in common.
template <class Core>
struct FlowHandle {
  template <class Flags>
  FlowHandle(const pt_config& given, const Flags& flags, RunShape shape)
      : config(without_flags(given)),
        core(config,
             {.events = event_options(flags),
              .shape = shape,
              .tick_events = flags.enable_tick_events != 0},
             own_image.core) {}

  [[nodiscard]] const auto& reader() const { return core.flow().events(); }
  [[nodiscard]] Time time() const { return core.flow().time(); }

  int set_image(pt_image* given) {
    image = given != nullptr ? given : &own_image;
    core.set_image(image->core);
    return 0;
  }

  int get_asid(pt_asid* out, size_t size) const {
    if (out == nullptr || size < sizeof out->size) return -pte_invalid;
    const Asid current = core.flow().asid();
    const pt_asid asid{std::min(size, sizeof(pt_asid)), current.cr3, current.vmcs};
    std::memcpy(out, &asid, asid.size);
    return 0;
  }

  pt_config config;
  pt_image own_image;
  pt_image* image = &own_image;
  Core core;
};

}  // namespace iptng::compat
