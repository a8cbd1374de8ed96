// One image for several threads, and the caller's means of adding to it.
//
// A lookup changes an image, so each thread has a copy: only a list of regions, with the sections
// and their code shared. A counter with one thread uses the original.
#pragma once

#include <iptng/bulk.h>

#include <mutex>

#include "image/image.hpp"

namespace iptng::bulk {

// A callback has asked to end the count.
struct Cancelled {
  int status;
};

// Methods throw std::bad_alloc and Cancelled, and whatever the caller's callbacks do.
class SharedImage {
 public:
  class View {
   public:
    explicit View(SharedImage& shared) : shared_(shared) {}

    Image& image() { return shared_.is_copied_ ? copy_ : shared_.original_; }

    // Follows the changes to the original.
    void refresh();

    // The instruction at `ip` could not be read. Returns whether it is worth another try.
    bool supply(const Asid& asid, uint64_t ip, int error);

   private:
    bool catch_up();

    SharedImage& shared_;
    Image copy_;
    uint64_t generation_ = 0;  // The original's, when it was copied.
  };

  // `original` is the object behind the handle `params.image`.
  SharedImage(Image& original, const iptng_counter_params& params)
      : original_(original), params_(params), is_copied_(params.threads > 1) {}

  // Held during every call of a callback.
  std::mutex& mutex() { return mutex_; }

 private:
  static int read(uint8_t* buffer, size_t size, const pt_asid* asid, uint64_t ip, void* context);

  Image& original_;
  const iptng_counter_params& params_;
  bool is_copied_;
  std::mutex mutex_;
};

}  // namespace iptng::bulk
