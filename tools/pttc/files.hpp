#pragma once

#include <span>
#include <string>

namespace iptng::pttc {

struct File {
  std::string name;
  std::string content;
};

// Writes all of them. If that fails, it removes those it has touched.
void write_files(std::span<const File> files);

}  // namespace iptng::pttc
