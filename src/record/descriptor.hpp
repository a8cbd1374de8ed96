#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

namespace iptng::record {

[[noreturn]] inline void fail_to(const std::string& action) {
  throw std::system_error(errno, std::generic_category(), "failed to " + action);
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

 private:
  int number_;
};

}  // namespace iptng::record
