#include "symbols/demangle.hpp"

#define HAVE_DECL_BASENAME 1  // Or libiberty declares it, unlike the C library.
#include <libiberty/demangle.h>

namespace iptng::symbols {
namespace {

// A name can refer to its own parts, so that a few hundred bytes stand for gigabytes.
constexpr size_t max_name_length = 1 << 16;

struct TooLong {};

// With a callback, the demanglers keep their state on the stack, and can be left at any time.
void append(const char* text, size_t size, void* to) {
  auto& name = *static_cast<std::string*>(to);
  if (name.size() + size > max_name_length) throw TooLong();
  name.append(text, size);
}

}  // namespace

std::string demangle(std::string_view linkage_name) try {
  const std::string unversioned(linkage_name.substr(0, linkage_name.find('@')));
  // Rust comes first, since its older names are also valid in C++.
  for (const auto demangler : {rust_demangle_callback, cplus_demangle_v3_callback}) {
    std::string name;
    if (demangler(unversioned.c_str(), DMGL_NO_OPTS, append, &name) != 0) return name;
  }
  return std::string(linkage_name);
} catch (const TooLong&) {
  return std::string(linkage_name);
}

}  // namespace iptng::symbols
