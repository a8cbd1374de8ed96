#pragma once

#include <libipt-sb.h>

#include <unordered_map>
#include <utility>

#include "sideband/context.hpp"
#include "sideband/schedule.hpp"

// What clients hold is a Session.
struct pt_sb_session {};

namespace iptng::sideband {

// A client's optional callback and its last argument.
template <class Function>
class Notifier {
 public:
  // Returns the previous function.
  Function* set(Function* function, void* priv) {
    priv_ = priv;
    return std::exchange(function_, function);
  }

  // Returns 0, or the negative number with which the client objects.
  template <class... Arguments>
  [[nodiscard]] int operator()(Arguments... arguments) const {
    const int result = function_ != nullptr ? function_(arguments..., priv_) : 0;
    return result < 0 ? result : 0;
  }

 private:
  Function* function_ = nullptr;
  void* priv_ = nullptr;
};

// The processes that one trace decoder may meet, and the sideband decoders that describe them.
class Session : public pt_sb_session {
 public:
  // `cache` may be null. Throws std::bad_alloc.
  explicit Session(pt_image_section_cache* cache) : cache_(cache) {}

  [[nodiscard]] pt_image_section_cache* cache() const { return cache_; }
  [[nodiscard]] pt_image* kernel_image() const { return kernel_image_.get(); }
  Schedule& schedule() { return schedule_; }

  // Null if there is none.
  [[nodiscard]] Context* find(uint32_t pid) const;

  // A context with only the kernel's code, in place of any that `pid` had. Null if out of memory.
  [[nodiscard]] Context* create(uint32_t pid);

  // Null if out of memory.
  [[nodiscard]] Context* find_or_create(uint32_t pid);

  // Returns whether the context was here.
  [[nodiscard]] bool remove(const Context& context);

  // Stores the context's image and returns 0, or returns the switch notifier's objection.
  [[nodiscard]] int switch_to(const Context& context, pt_image*& image) const;

  Notifier<pt_sb_error_notifier_t> on_error;
  Notifier<pt_sb_ctx_switch_notifier_t> on_switch;

 private:
  pt_image_section_cache* cache_;
  OwnedImage kernel_image_ = make_image("kernel");
  std::unordered_map<uint32_t, ContextRef> contexts_;
  Schedule schedule_{this};  // Last, so that a decoder's dtor finds the rest intact.
};

}  // namespace iptng::sideband
