#pragma once

#include "common/output.hpp"
#include "iptng/script/line.hpp"

namespace iptng::tools::script {

// Byte for byte as perf script. Event names are aligned to the right in `name_width` columns.
std::unique_ptr<Printer> text_printer(Output& output, Samples& samples, size_t name_width,
                                      bool nanoseconds);

// An object a line, with a member for each field.
std::unique_ptr<Printer> json_printer(Output& output, Samples& samples);

}  // namespace iptng::tools::script
