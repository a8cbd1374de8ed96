#include "replay/serial/images.hpp"

namespace iptng::recording::serial {

ImageRef Images::of(const Process& process, const Machine& machine) {
  ImageRef& image = images_[{process.mappings, machine.kernel(), machine.patches()}];
  if (image) return image;
  image = {pt_image_alloc(nullptr), pt_image_free};
  code_.add_kcore(image.get());
  for (const Mapping& mapping : mappings_.all(machine.kernel())) code_.add(image.get(), mapping);
  api::ImageCode::add_patches(image.get(), mappings_, machine.patches(), machine.patch_bytes());
  for (const Mapping& mapping : mappings_.all(process.mappings)) code_.add(image.get(), mapping);
  return image;
}

}  // namespace iptng::recording::serial
