#pragma once

#include <string>
#include <string_view>

#include "pttc/arguments.hpp"
#include "pttc/labels.hpp"

namespace iptng::pttc {

// Appends the packet that the `@pt` directive `name` describes.
void append_packet(std::string& trace, std::string_view name, Arguments& arguments,
                   const Labels& labels);

}  // namespace iptng::pttc
