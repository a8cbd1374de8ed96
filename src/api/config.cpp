#include "api/config.hpp"

#include <algorithm>
#include <cstring>

namespace iptng {

std::optional<pt_config> read_config(const pt_config* config) {
  if (config == nullptr || config->size < offsetof(pt_config, decode)) return std::nullopt;
  pt_config copy;
  std::memset(&copy, 0, sizeof copy);
  std::memcpy(&copy, config, std::min(config->size, sizeof copy));
  copy.size = std::min(copy.size, sizeof copy);
  if (copy.begin == nullptr || copy.end == nullptr || copy.end < copy.begin) return std::nullopt;
  // Half a pointer is none.
  if (copy.size < offsetof(pt_config, decode.context)) copy.decode.callback = nullptr;
  if (copy.size < offsetof(pt_config, cpu)) copy.decode.context = nullptr;
  return copy;
}

}  // namespace iptng
