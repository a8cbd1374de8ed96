// How everything above the core reports that it cannot go on.
#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace iptng {

// Ends the operation. A facade turns it into an error code and a message, and a tool prints it.
struct Failure : std::runtime_error {
  using runtime_error::runtime_error;
};

// A file was cut short while it was being read.
struct FileShrunk : Failure {
  using Failure::Failure;
};

// With the cause in errno.
[[noreturn]] inline void fail_to(const std::string& action) {
  throw Failure("cannot " + action + ": " + std::generic_category().message(errno));
}

}  // namespace iptng
