// LLVM's text sample profile, in the order in which llvm-profgen writes it.
#include <fmt/format.h>

#include "analysis/profiles/compiler_formats.hpp"
#include "analysis/profiles/sample_profile.hpp"

namespace iptng::analysis::profiles {
namespace {

// The entries of a map, by a falling count, and in their own order where that is the same.
template <class Map, class Count>
std::vector<const typename Map::value_type*> by_falling(const Map& map, Count count) {
  std::vector<const typename Map::value_type*> entries;
  entries.reserve(map.size());
  for (const auto& entry : map) entries.push_back(&entry);
  std::ranges::stable_sort(entries, std::greater(),
                           [&](const auto* entry) { return count(entry->second); });
  return entries;
}

// NOLINTNEXTLINE(misc-no-recursion): the reader of DWARF bounds the nesting.
void put_body(std::string& text, const Instance& instance, size_t depth) {
  const auto out = std::back_inserter(text);
  const auto put_position = [&](const Instance::Position& position) {
    fmt::format_to(out, "{:{}}{}", "", depth, position.line);
    if (position.discriminator != 0) fmt::format_to(out, ".{}", position.discriminator);
  };
  for (const auto& [position, line] : instance.lines) {
    put_position(position);
    fmt::format_to(out, ": {}", line.count);
    for (const auto* const target : by_falling(line.targets, std::identity())) {
      fmt::format_to(out, " {}:{}", printable(target->first), target->second);
    }
    text += '\n';
  }
  for (const auto& [call, callee] : instance.inlined) {
    put_position(call.first);
    fmt::format_to(out, ": {}:{}\n", printable(call.second), callee.total);
    put_body(text, callee, depth + 1);
  }
}

}  // namespace

std::string llvm_profile(counts::Code& code) {
  const SampleProfile profile = make_sample_profile(code, Compiler::llvm);
  std::string text;
  for (const auto* const entry : by_falling(profile, std::mem_fn(&Instance::total))) {
    const auto& [name, function] = *entry;
    text += fmt::format("{}:{}:{}\n", printable(name), function.total, function.entries);
    put_body(text, function, 1);
  }
  return text;
}

}  // namespace iptng::analysis::profiles
