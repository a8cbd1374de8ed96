#include "symbols/names.hpp"

#include <algorithm>
#include <cstring>

#include "symbols/demangle.hpp"

namespace iptng::symbols {
namespace {

constexpr uint64_t budget_for_any_file = 16 << 20;
constexpr uint64_t budget_per_byte = 16;
constexpr uint64_t cut_name_length = 64;

}  // namespace

Names::Names(uint64_t file_size) : budget_(budget_for_any_file + budget_per_byte * file_size) {}

std::string Names::copy(const char* text) {
  return charge({text, strnlen(text, std::max(budget_, cut_name_length))});
}

std::string Names::demangled(const std::string& linkage_name) {
  return charge(budget_ > 0 ? demangle(linkage_name) : linkage_name.substr(0, cut_name_length));
}

std::string Names::charge(std::string name) {
  budget_ -= std::min<uint64_t>(budget_, name.size());
  return name;
}

}  // namespace iptng::symbols
