#pragma once

#include "iptng/script/line.hpp"

namespace iptng::tools::script {

// Byte for byte as perf script. Event names are aligned to the right in `name_width` columns.
std::unique_ptr<Printer> text_printer(analysis::Locator& locator, size_t name_width,
                                      const Style& style);

// An object a line, with a member for each field.
std::unique_ptr<Printer> json_printer(analysis::Locator& locator, const Style& style);

inline std::unique_ptr<Printer> make_printer(analysis::Locator& locator, size_t name_width,
                                             const Style& style) {
  return style.json ? json_printer(locator, style) : text_printer(locator, name_width, style);
}

}  // namespace iptng::tools::script
