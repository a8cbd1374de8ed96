// The C++ runtime demangles only whole declarations, so the name is cut out of its result.
#include "symbols/demangle.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <memory>

namespace iptng::symbols {
namespace {

constexpr size_t npos = std::string_view::npos;

// The position of the '(' that matches the ')' at `close`.
size_t opening(std::string_view text, size_t close) {
  int depth = 0;
  for (size_t at = close; at != npos; --at) {
    depth += static_cast<int>(text[at] == ')') - static_cast<int>(text[at] == '(');
    if (depth == 0) return at;
  }
  return npos;
}

// "A::f(int) const" loses its end, but the variable "f(int)::count" does not.
std::string_view without_parameters(std::string_view text) {
  for (;;) {
    const size_t close = text.rfind(')');
    if (close == npos || text.find_first_of(":>}", close) != npos) return text;
    const std::string_view name = text.substr(0, opening(text, close));

    // A function that returns a pointer to a function or an array stands inside that type, as in
    // "int (*f<T>(T))(int)" and "int (&f<T>(T)) [3]".
    if (!name.ends_with(' ') && !name.ends_with("))")) return name;
    const size_t end = name.ends_with(' ') ? close : name.size() - 1;
    text = text.substr(0, end).substr(opening(text, end) + 1);
    text.remove_prefix(std::min(text.find_first_not_of("*& "), text.size()));
    if (text.starts_with("const&")) text.remove_prefix(std::string_view("const&").size());
  }
}

// Only templates have one. It ends at the last space that is outside brackets, and not part of an
// operator's name or of the "const" in "A::f() const::{lambda()#1}".
std::string_view without_return_type(std::string_view text) {
  if (!text.ends_with('>')) return text;
  size_t start = 0;
  int parentheses = 0;
  int angles = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    parentheses += static_cast<int>(rest[0] == '(') - static_cast<int>(rest[0] == ')');
    if (parentheses != 0) continue;
    if (rest.starts_with("operator") && (at == 0 || text[at - 1] == ':' || text[at - 1] == ' ') &&
        rest.find_first_of(" \"!%&(*+,-/<=>[^|~") == 8) {
      if (angles == 0) break;
      at = std::min(text.find_first_not_of("<=>-", at + 8), text.size()) - 1;
      continue;
    }
    angles += static_cast<int>(rest[0] == '<') - static_cast<int>(rest[0] == '>');
    if (angles == 0 && rest[0] == ' ' && !rest.starts_with(" const::")) start = at + 1;
  }
  return text.substr(start);
}

// Rust borrows the scheme of C++, adds a hash as the last part, and escapes punctuation.
constexpr size_t rust_hash_size = std::string_view("::h0123456789abcdef").size();

bool is_rust(std::string_view text) {
  if (text.size() <= rust_hash_size) return false;
  const std::string_view hash = text.substr(text.size() - rust_hash_size);
  return hash.starts_with("::h") && hash.find_first_not_of("0123456789abcdef", 3) == npos;
}

std::string rust_name(std::string_view text) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 9> escapes = {
      {{"..", "::"},
       {"$LT$", "<"},
       {"$GT$", ">"},
       {"$LP$", "("},
       {"$RP$", ")"},
       {"$RF$", "&"},
       {"$BP$", "*"},
       {"$SP$", "@"},
       {"$C$", ","}}};
  std::string name;
  for (text.remove_suffix(rust_hash_size); !text.empty();) {
    if (text.starts_with("_$") && (name.empty() || name.ends_with(':'))) text.remove_prefix(1);
    const auto escape = std::ranges::find_if(
        escapes, [&](const auto& known) { return text.starts_with(known.first); });
    if (escape != escapes.end()) {
      name += escape->second;
      text.remove_prefix(escape->first.size());
    } else if (text.starts_with("$u") && text.find('$', 1) == 4) {
      char code = '?';
      std::from_chars(&text[2], &text[4], code, 16);
      name += code;
      text.remove_prefix(5);
    } else {
      name += text[0];
      text.remove_prefix(1);
    }
  }
  return name;
}

std::string declaration(std::string_view mangled) {
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(std::string(mangled).c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : "";
}

}  // namespace

std::string demangle(std::string_view linkage_name) {
  if (!linkage_name.starts_with("_Z")) return std::string(linkage_name);

  // A version or a suffix such as ".cold" is left out. Rust has dots inside its names.
  const std::string_view mangled = linkage_name.substr(0, linkage_name.find('@'));
  const size_t rust_end = mangled.find("17h") != npos ? mangled.rfind("17h") : 0;
  std::string text = declaration(mangled.substr(0, mangled.find('.', rust_end)));
  if (text.empty()) return std::string(linkage_name);
  if (is_rust(text)) return rust_name(text);

  // Thunks, tables and guards are described in words.
  if (mangled[2] == 'T' || mangled[2] == 'G') return text;
  return std::string(without_return_type(without_parameters(text)));
}

}  // namespace iptng::symbols
