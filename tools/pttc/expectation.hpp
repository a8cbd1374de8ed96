#pragma once

#include <string>
#include <string_view>

#include "pttc/labels.hpp"

namespace iptng::pttc {

// The line of expected output that a comment stands for: without its `#` remark, with its labels
// filled in, and with a newline.
std::string expected_line(std::string_view comment, const Labels& labels);

}  // namespace iptng::pttc
