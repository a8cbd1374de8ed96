#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <system_error>

namespace iptng::record {

// With the cause in errno. The recorder speaks as the tools do ("failed to"), and not as the
// libraries do through platform/failure.hpp ("cannot").
[[noreturn]] inline void fail_to(const std::string& action) {
  throw std::system_error(errno, std::generic_category(), "failed to " + action);
}

inline std::string_view text_of(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline std::span<const uint8_t> bytes_of(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

// Owns a file descriptor, or -1.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { reset(); }

  [[nodiscard]] int get() const { return number_; }

  void reset(int number = -1) {
    if (number_ >= 0) close(number_);
    number_ = number;
  }

  // Writes all the bytes, at `offset` or else where the file stands. `name` is for the error.
  void write(std::string_view bytes, const std::string& name,
             std::optional<uint64_t> offset = {}) const {
    for (size_t done = 0; done < bytes.size();) {
      const std::string_view rest = bytes.substr(done);
      const ssize_t written =
          offset ? pwrite(number_, rest.data(), rest.size(), static_cast<off_t>(*offset + done))
                 : ::write(number_, rest.data(), rest.size());
      if (written < 0) fail_to("write " + name);
      done += static_cast<size_t>(written);
    }
  }

 private:
  int number_;
};

}  // namespace iptng::record
