// Separate debug files. Only local ones are tried, and debuginfod is never asked.
#pragma once

#include <string>
#include <string_view>

#include "symbols/binary.hpp"

namespace iptng::symbols {

// The first file with the binary's build id that has the named section, or else the binary itself.
std::string find_debug_file(const Location& location, std::string_view section);

// Where distributions install the debug file with this build id, which is in hex.
std::string installed_debug_file(const Location& location, const std::string& build_id);

}  // namespace iptng::symbols
