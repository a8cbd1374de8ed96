#include "symbols/names.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace iptng::symbols {
namespace {

constexpr uint64_t budget_for_any_file = 16 << 20;
constexpr uint64_t budget_per_byte = 16;
constexpr uint64_t cut_name_length = 64;
constexpr std::chrono::nanoseconds time_per_byte(50);  // Slow demangling counts at this rate.

}  // namespace

Names::Names(uint64_t file_size) : budget_(budget_for_any_file + budget_per_byte * file_size) {}

void Names::allow_for(uint64_t file_size) { budget_ += budget_per_byte * file_size; }

std::string_view Names::keep(std::string_view text) { return texts_.emplace_back(text); }

std::string_view Names::measure(const char* text) {
  const std::string_view name(text, strnlen(text, std::max(budget_, cut_name_length)));
  budget_ -= std::min<uint64_t>(budget_, name.size());
  return name;
}

std::string Names::demangle(std::string_view linkage_name, Detail detail) {
  const std::lock_guard lock(mutex_);
  if (budget_ == 0) return std::string(linkage_name.substr(0, cut_name_length));
  std::chrono::nanoseconds time{};
  std::string name = symbols::demangle(linkage_name, detail, &time);
  budget_ -= std::min(budget_, name.size() + static_cast<uint64_t>(time / time_per_byte));
  return name;
}

const std::string& Names::demangled(std::string_view linkage_name, Style style) {
  const auto is_cold = [](std::string_view text) { return whole_of_cold_part(text).has_value(); };
  constexpr std::string_view plt = "@plt";
  std::string_view wanted = linkage_name;
  if (style == Style::plain) wanted = wanted.substr(0, wanted.find('@'));
  if (style == Style::stub) wanted.remove_suffix(plt.size());
  const std::lock_guard lock(mutex_);
  std::string name = demangle(wanted, Detail::name);
  if (style == Style::plain && is_cold(linkage_name) && !is_cold(name)) name += ".cold";
  if (style == Style::stub) name += plt;
  return texts_.emplace_back(std::move(name));
}

const std::string& Names::demangle_once(std::string_view linkage_name, Style style,
                                        const std::string*& known) {
  const std::atomic_ref shared(known);
  if (shared.load() == nullptr) {
    const std::lock_guard lock(mutex_);
    if (shared.load() == nullptr) shared = &demangled(linkage_name, style);
  }
  return *shared.load();
}

}  // namespace iptng::symbols
