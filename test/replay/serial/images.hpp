// An image of libipt for each state of a process and the kernel.
#pragma once

#include "api/image_code.hpp"
#include "recording/machine.hpp"

namespace iptng::recording::serial {

using ImageRef = std::shared_ptr<pt_image>;

inline const Mapping* find(const Mappings& mappings, const Machine& machine, const Process& process,
                           uint64_t address) {
  const Mapping* const own = mappings.find(process.mappings, address);
  return own != nullptr ? own : mappings.find(machine.kernel(), address);
}

class Images {
 public:
  Images(const Binaries& binaries, const Mappings& mappings)
      : code_(binaries), mappings_(mappings) {}

  ImageRef of(const Process& process, const Machine& machine);

 private:
  api::ImageCode code_;
  const Mappings& mappings_;
  std::map<std::tuple<Tree, Tree, Tree>, ImageRef> images_;
};

}  // namespace iptng::recording::serial
