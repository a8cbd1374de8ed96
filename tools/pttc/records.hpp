// The `pevent-*` directives, which write the records of Linux's perf_event.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "pttc/arguments.hpp"
#include "pttc/layout.hpp"

namespace iptng::pttc {

struct RecordContext {
  uint64_t sample_type;
  const Layout& layout;
  std::string image_name;
};

// The bits that the arguments of `pevent-sample_type` name.
uint64_t read_sample_type(Arguments& arguments);

// A whole record: header, body and samples.
std::string make_record(std::string_view directive, Arguments& arguments,
                        const RecordContext& context);

}  // namespace iptng::pttc
