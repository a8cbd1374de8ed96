#pragma once

#include <libipt-sb.h>

#include <memory>

#include "sideband/abi.hpp"

// What clients hold is a Context.
struct pt_sb_context {};

namespace iptng::sideband {

struct FreeImage {
  void operator()(pt_image* image) const { pt_image_free(image); }
};
using OwnedImage = std::unique_ptr<pt_image, FreeImage>;

// An empty image. Throws std::bad_alloc.
OwnedImage make_image(const char* name);

class Context;

struct ReleaseContext {
  void operator()(Context* context) const;
};

// One of a context's references.
using ContextRef = std::unique_ptr<Context, ReleaseContext>;

// One process. It counts its own references, because clients take and drop them through C.
class Context : public pt_sb_context {
 public:
  // With an empty image. Throws std::bad_alloc.
  static ContextRef create(uint32_t pid);

  [[nodiscard]] ContextRef share();
  void retain() { ++references_; }
  void release();

  [[nodiscard]] size_t references() const { return references_; }
  [[nodiscard]] uint32_t pid() const { return pid_; }
  [[nodiscard]] pt_image* image() const { return image_.get(); }

  // Both return 0 or an error. `cache` may be null.
  [[nodiscard]] int map(pt_image_section_cache* cache, const char* filename, uint64_t offset,
                        uint64_t size, uint64_t address);
  [[nodiscard]] int copy_sections(const pt_image* source);

  Abi abi = Abi::unknown;

 private:
  explicit Context(uint32_t pid);

  uint32_t pid_;
  OwnedImage image_;
  size_t references_ = 1;
};

}  // namespace iptng::sideband
