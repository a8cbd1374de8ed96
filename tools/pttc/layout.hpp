// Where yasm put the code.
//
// This comes from yasm's map file. Its listing would not do: that shortens repeated data, and gives
// no address to a label that stands alone.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace iptng::pttc {

struct Section {
  uint64_t start;   // Its place in the image, which starts at the origin.
  uint64_t vstart;  // The address that its labels count from.
  uint64_t length;
};

struct Layout {
  uint64_t origin = 0;
  std::map<std::string, Section, std::less<>> sections;
  std::map<std::string, uint64_t> labels;
};

Layout parse_map(std::string_view map);

}  // namespace iptng::pttc
