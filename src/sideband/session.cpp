#include "sideband/session.hpp"

#include <new>

namespace iptng::sideband {

Context* Session::find(uint32_t pid) const {
  const auto entry = contexts_.find(pid);
  return entry != contexts_.end() ? entry->second.get() : nullptr;
}

Context* Session::create(uint32_t pid) {
  try {
    ContextRef context = Context::create(pid);
    if (context->copy_sections(kernel_image()) < 0) return nullptr;
    return contexts_.insert_or_assign(pid, std::move(context)).first->second.get();
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

Context* Session::find_or_create(uint32_t pid) {
  Context* const context = find(pid);
  return context != nullptr ? context : create(pid);
}

bool Session::remove(const Context& context) {
  const uint32_t pid = context.pid();
  return find(pid) == &context && contexts_.erase(pid) != 0;
}

int Session::switch_to(const Context& context, pt_image*& image) const {
  const int status = on_switch(&context);
  if (status == 0) image = context.image();
  return status;
}

}  // namespace iptng::sideband
