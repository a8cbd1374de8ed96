#pragma once

#include <optional>
#include <string>

#include "image/image.hpp"

struct pt_image {
  iptng::Image core;
  std::optional<std::string> name;
};
