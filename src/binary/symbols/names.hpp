// The names in a file, which take memory in proportion to the file.
#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <string>

#include "symbols/demangle.hpp"

namespace iptng::symbols {

// Any number of entries can point into one long string, and a short name can stand for a long one
// or take long to demangle. So there is a budget, far above what a linker's output needs. Once it
// is spent, names are cut short and stay mangled. What the methods return lasts as long as the
// object.
class Names {
 public:
  enum class Style : uint8_t {
    as_perf,
    stub,  // The same for what comes before "@plt".
    plain  // Without a version, as in "free@@GLIBC_2.2.5", and with ".cold" for such a part.
  };

  explicit Names(uint64_t file_size = 0);

  // Raises the budget for a further file.
  void allow_for(uint64_t file_size);

  // A copy with a NUL behind it. It is outside the budget.
  std::string_view keep(std::string_view text);

  // The text up to its NUL, or as much as the budget allows. It is not copied.
  std::string_view measure(const char* text);

  // Any thread may call it.
  const std::string& demangled(std::string_view linkage_name, Style style = Style::as_perf);

  // The same, but the result is not kept.
  std::string demangle(std::string_view linkage_name, Detail detail);

  // The same as demangled(), unless another thread has filled `known` first.
  const std::string& demangle_once(std::string_view linkage_name, Style style,
                                   const std::string*& known);

 private:
  std::recursive_mutex mutex_;
  uint64_t budget_;
  std::deque<std::string> texts_;
};

}  // namespace iptng::symbols
