#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "pttc/layout.hpp"

namespace iptng::pttc {

struct Assembly {
  std::string image;
  std::string listing;
  Layout layout;
  bool has_org;
};

// Has yasm assemble `text`, which was read from `path`. Its messages go to standard error.
Assembly assemble(const std::filesystem::path& path, std::string_view text);

}  // namespace iptng::pttc
