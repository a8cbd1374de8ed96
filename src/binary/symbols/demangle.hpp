// From the names in a symbol table to those in the source.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace iptng::symbols {

enum class Detail : uint8_t {
  name,      // "shop::price", as perf and `c++filt -p` print it.
  signature  // "shop::price(int) const". Rust's names have no parameters.
};

// For a C++ or Rust function. Other names stay as they are, and so does one that would take too
// much memory or time. `time` gets the processor time, if the name is such that it could be slow.
std::string demangle(std::string_view linkage_name, Detail detail = Detail::name,
                     std::chrono::nanoseconds* time = nullptr);

// "std::vector::push_back" for "std::vector<int>::push_back". It also drops tags like
// "[abi:cxx11]".
std::string without_template_arguments(std::string_view name);

// Compilers move the unlikely paths of "f" to "f.cold" or "f.cold.1". For such a name it gives "f".
std::optional<std::string_view> whole_of_cold_part(std::string_view linkage_name);

// Compilers name a changed copy of "f" as "f.isra.0" or "f.constprop.0.part.1". It gives "f".
std::string_view original_of_clone(std::string_view linkage_name);

}  // namespace iptng::symbols
