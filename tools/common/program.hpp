// How every tool starts, complains and ends.
#pragma once

#include <fmt/core.h>

#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace iptng::tools {

// Ends the program with one line on standard error: its name, the message and a full stop.
struct Failure : std::runtime_error {
  explicit Failure(const std::string& message, int exit_status = 1)
      : runtime_error(message), status(exit_status) {}

  int status;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Failure(fmt::format(format, std::forward<Args>(args)...));
}

// Fails with "failed to ACTION OBJECT: " and the cause in errno.
[[noreturn]] void fail_with_errno(std::string_view action, std::string_view object);

struct Program {
  std::string_view name;  // As the user typed it.
  std::span<char* const> arguments;

  // A line on standard error, like that of a Failure.
  void warn(std::string_view message) const;
};

// The body of main(). Returns the exit status: 0 unless `body` fails or its output is lost.
int run_program(int argc, char** argv, void (*body)(const Program&));

// Owns an object of a C library.
template <class Object, auto release>
class Owned {
 public:
  // Takes the result of an allocation, which is null if memory is short.
  explicit Owned(Object* object) : object_(object) {
    if (object == nullptr) throw std::bad_alloc();
  }

  [[nodiscard]] Object* get() const { return object_.get(); }

 private:
  struct Release {
    void operator()(Object* object) const { release(object); }
  };
  std::unique_ptr<Object, Release> object_;
};

}  // namespace iptng::tools
