#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace iptng::test {

using Bytes = std::vector<uint8_t>;

// From pairs of hex digits, with any spaces between them.
Bytes hex(std::string_view text);

// A temporary folder that goes with the object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::string path(std::string_view name) const { return (folder_ / name).string(); }

  // Both return the file's path.
  std::string write(std::string_view name, std::span<const uint8_t> bytes);
  std::string write(std::string_view name, std::string_view text);

 private:
  std::filesystem::path folder_;
};

}  // namespace iptng::test
