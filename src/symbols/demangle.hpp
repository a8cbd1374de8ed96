#pragma once

#include <string>
#include <string_view>

namespace iptng::symbols {

// The name of a C++ or Rust function without its return type and parameters, as perf and
// `c++filt -p` print it. Other names stay as they are.
std::string demangle(std::string_view linkage_name);

}  // namespace iptng::symbols
