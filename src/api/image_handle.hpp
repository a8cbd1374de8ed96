#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>

#include "image/image.hpp"

struct pt_image {
  iptng::Image core;
  std::optional<std::string> name;
};

namespace iptng {

// Bytes that the caller's structure lacks are those of a wildcard.
inline Asid read_asid(const pt_asid* given) {
  pt_asid asid;
  pt_asid_init(&asid);
  if (given != nullptr) std::memcpy(&asid, given, std::min(given->size, sizeof asid));
  return {asid.cr3, asid.vmcs};
}

}  // namespace iptng
