#include "sideband/context.hpp"

#include <array>
#include <cinttypes>
#include <new>

namespace iptng::sideband {
namespace {

OwnedImage make_process_image(uint32_t pid) {
  std::array<char, sizeof "pid-ffffffff"> name{};
  std::snprintf(name.data(), name.size(), "pid-%" PRIx32, pid);
  return make_image(name.data());
}

}  // namespace

OwnedImage make_image(const char* name) {
  OwnedImage image(pt_image_alloc(name));
  if (!image) throw std::bad_alloc();
  return image;
}

void ReleaseContext::operator()(Context* context) const { context->release(); }

Context::Context(uint32_t pid) : pid_(pid), image_(make_process_image(pid)) {}

ContextRef Context::create(uint32_t pid) { return ContextRef(new Context(pid)); }

ContextRef Context::share() {
  retain();
  return ContextRef(this);
}

void Context::release() {
  if (--references_ == 0) delete this;
}

int Context::map(pt_image_section_cache* cache, const char* filename, uint64_t offset,
                 uint64_t size, uint64_t address) {
  if (cache == nullptr) {
    return pt_image_add_file(image_.get(), filename, offset, size, nullptr, address);
  }
  const int isid = pt_iscache_add_file(cache, filename, offset, size, address);
  return isid < 0 ? isid : pt_image_add_cached(image_.get(), cache, isid, nullptr);
}

int Context::copy_sections(const pt_image* source) {
  const int left_out = pt_image_copy(image_.get(), source);
  return left_out > 0 ? -pte_nomem : left_out;
}

}  // namespace iptng::sideband
