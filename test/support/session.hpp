#pragma once

#include <functional>
#include <memory>

#include "support/trace.hpp"

namespace iptng::test {

// The instruction and block decoders under one set of names.
#define IPTNG_FLOW_API(Name, prefix, Result)                     \
  struct Name {                                                  \
    using Item = Result;                                         \
    static constexpr auto alloc = prefix##alloc_decoder;         \
    static constexpr auto free = prefix##free_decoder;           \
    static constexpr auto sync_forward = prefix##sync_forward;   \
    static constexpr auto sync_backward = prefix##sync_backward; \
    static constexpr auto sync_set = prefix##sync_set;           \
    static constexpr auto resync = prefix##resync;               \
    static constexpr auto get_image = prefix##get_image;         \
    static constexpr auto set_image = prefix##set_image;         \
    static constexpr auto time = prefix##time;                   \
    static constexpr auto next = prefix##next;                   \
    static constexpr auto event = prefix##event;                 \
  }
IPTNG_FLOW_API(Insns, pt_insn_, pt_insn);
IPTNG_FLOW_API(Blocks, pt_blk_, pt_block);
#undef IPTNG_FLOW_API

// A flow decoder, and what it reports as text: instructions by their address, blocks as
// "[first-last]", events but not the status updates, and errors. A full stop marks pts_eos, a tilde
// a truncated instruction, a question mark a speculative one, and "@" the address of a lone error.
template <class Api>
class Session {
 public:
  // The trace must outlive the session.
  explicit Session(const pt_config& config) : decoder_(Api::alloc(&config), Api::free) {}

  [[nodiscard]] auto* decoder() const { return decoder_.get(); }
  [[nodiscard]] pt_image* image() const { return Api::get_image(decoder()); }

  // Adds code to the image, from a file.
  Session& code(std::string_view hex_bytes, uint64_t address = 0x1000,
                const pt_asid* asid = nullptr);

  // Each goes on up to an error. A final -pte_eos without instructions is left out.
  std::string decode() { return go_on(Api::sync_forward(decoder())); }
  std::string resync() { return go_on(Api::resync(decoder())); }
  std::string go_on(int status = 0);

  // Called after each event.
  std::function<void(const pt_event&)> on_event = [](const pt_event&) {};

 private:
  Scratch scratch_;
  int files_ = 0;
  std::unique_ptr<std::remove_pointer_t<decltype(Api::alloc(nullptr))>, decltype(Api::free)>
      decoder_;
};

}  // namespace iptng::test
