#pragma once

#include <span>
#include <string_view>

#include "scale_subject.hpp"

namespace iptng::bench {

// Sets up from nothing, decodes, cleans up, and returns how many instructions ran.
struct Client {
  std::string_view name;
  uint64_t (*run)(const Subject&);
};

std::span<const Client> clients();

}  // namespace iptng::bench
