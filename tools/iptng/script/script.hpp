// iptng script: the listing that `perf script` prints, or the same as JSON Lines.
#pragma once

#include "iptng/input.hpp"
#include "iptng/script/fields.hpp"
#include "iptng/script/itrace.hpp"

namespace iptng::tools::script {

struct Settings {
  InputSettings input;
  Itrace itrace = Itrace::usual();
  FieldChoice fields;
  bool nanoseconds = false;
  bool json = false;
};

// Returns the exit status.
int run(const Program& program, const Settings& settings);

}  // namespace iptng::tools::script
