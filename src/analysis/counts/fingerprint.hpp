// Tells traces and files apart, and notices damage. It is no defence against forgery.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace iptng::analysis::counts {

// A CRC-64, as xz computes it.
class Fingerprint {
 public:
  using Read = std::function<void(uint64_t offset, std::span<uint8_t> bytes)>;

  Fingerprint& add(std::span<const uint8_t> bytes);
  Fingerprint& add(uint64_t number);
  Fingerprint& add(std::string_view text);

  // Adds `size` bytes, or evenly spread samples of them if they are too many to read in a moment.
  Fingerprint& add_sampled(uint64_t size, const Read& read);

  [[nodiscard]] uint64_t value() const { return value_; }

 private:
  uint64_t value_ = 0;
};

// The build id of a file in hex, or else "crc-" and its fingerprint. Empty if it is no regular
// file.
std::string identify_file(const std::string& path);

}  // namespace iptng::analysis::counts
