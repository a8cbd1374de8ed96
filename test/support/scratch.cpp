#include "support/scratch.hpp"

#include <fstream>
#include <random>
#include <stdexcept>

namespace iptng::test {

Bytes hex(std::string_view text) {
  Bytes bytes;
  for (size_t at = 0; (at = text.find_first_not_of(' ', at)) != std::string_view::npos; at += 2) {
    bytes.push_back(static_cast<uint8_t>(std::stoul(std::string(text.substr(at, 2)), nullptr, 16)));
  }
  return bytes;
}

Scratch::Scratch() {
  std::random_device random;
  do {
    folder_ = std::filesystem::temp_directory_path() / ("iptng-test-" + std::to_string(random()));
  } while (!std::filesystem::create_directory(folder_));
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::write(std::string_view name, std::span<const uint8_t> bytes) {
  return write(name, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the folder.
std::string Scratch::write(std::string_view name, std::string_view text) {
  std::ofstream file(path(name), std::ios::binary);
  if (!(file << text).flush()) throw std::runtime_error("cannot write " + path(name));
  return path(name);
}

}  // namespace iptng::test
