#include "pttc/layout.hpp"

#include <vector>

#include "common/values.hpp"
#include "pttc/text.hpp"

namespace iptng::pttc {
namespace {

// The tables of a map have hex numbers on the left, and a name on the right.
struct Row {
  std::vector<uint64_t> numbers;
  std::string name;
};

Row parse_row(std::string_view line, size_t numbers) {
  Row row;
  while (row.numbers.size() < numbers) {
    const auto number = tools::parse_number(std::string{"0x"}.append(take_word(line)));
    if (!number) return {};
    row.numbers.push_back(*number);
  }
  while (!trim(line).empty()) row.name = take_word(line);
  return row;
}

}  // namespace

Layout parse_map(std::string_view map) {
  Layout layout;
  std::string_view heading;
  while (!map.empty()) {
    std::string_view line = take_line(map);
    if (skip(line, "-- ")) {
      heading = line;
    } else if (heading.starts_with("Program origin")) {
      if (const Row row = parse_row(line, 1); !row.numbers.empty()) layout.origin = row.numbers[0];
    } else if (heading.starts_with("Sections (summary)")) {
      // Vstart, Vstop, Start, Stop, Length, Class, Name.
      if (const auto [numbers, name] = parse_row(line, 5); !name.empty()) {
        layout.sections[name] = {.start = numbers[2], .vstart = numbers[0], .length = numbers[4]};
      }
    } else if (heading.starts_with("Symbols")) {
      // Real, Virtual, Name. Constants have one number, and are left out.
      if (const auto [numbers, name] = parse_row(line, 2); !name.empty()) {
        layout.labels[name] = numbers[1];
      }
    }
  }
  return layout;
}

}  // namespace iptng::pttc
