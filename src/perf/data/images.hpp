// An image for each process that is being decoded, kept in step with the Machine.
//
// There can be far more processes than are worth an image. So one is built when its process first
// runs, and lasts while a queue uses it or it is among the most recent. A change that an image
// cannot take, because it removes code, just drops the image.
#pragma once

#include <set>

#include "perf/data/code.hpp"
#include "perf/data/machine.hpp"

namespace iptng::perf {

using ImageRef = std::shared_ptr<pt_image>;

class Images {
 public:
  explicit Images(Code& code) : code_(code) {}

  ImageRef of(const std::shared_ptr<Process>& process, const Machine& machine);

  // As in Machine::Observer.
  void on_map(Process* process, const Mapping& mapping, bool displaces);
  void on_poke(const TextPoke& poke);

 private:
  Code& code_;
  ImageRef kernel_;  // Each process's image starts as a copy of it.
  std::deque<ImageRef> recent_;
  // All that have an image, and some that had.
  std::set<std::weak_ptr<Process>, std::owner_less<>> owners_;
  size_t sweep_at_ = 0;
};

}  // namespace iptng::perf
