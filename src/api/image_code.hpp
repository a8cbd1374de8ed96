// Puts the code of mappings into images, through one section cache.
#pragma once

#include <memory>

#include "recording/code.hpp"

namespace iptng::api {

using namespace recording;

class ImageCode {
 public:
  explicit ImageCode(const Binaries& binaries);

  // Adds as much of the mapping as its file has.
  void add(pt_image* image, const Mapping& mapping, const pt_asid* asid = nullptr);

  // Adds all of kcore, which also holds code that no record announces.
  void add_kcore(pt_image* image, const pt_asid* asid = nullptr);

  // `patches` are as in Machine.
  static void add_patches(pt_image* image, const Mappings& mappings, Tree patches, ByteSpan bytes,
                          const pt_asid* asid = nullptr);

 private:
  void add_file(pt_image* image, const Binary& binary, const Segment& part, const pt_asid* asid);

  const Binaries& binaries_;
  std::unique_ptr<pt_image_section_cache, void (*)(pt_image_section_cache*)> cache_;
  std::map<std::string_view, uint64_t> largest_section_;  // By path.
  uint64_t largest_sections_size_ = 0;
};

}  // namespace iptng::api
