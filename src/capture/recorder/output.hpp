// Where a recording goes, and what becomes of the files that were there.
#pragma once

#include "recorder/settings.hpp"

namespace iptng::record {

// Renames an earlier recording NAME to NAME.old, as perf does, and its generated code with it.
// Throws if that, or the new recording, would replace `program` or a file that the command names.
void make_way(const Settings& settings, const std::string& program);

// Where the generated code goes: NAME.jit. If the output is no file, it is the temporary folder,
// with a slash at the end.
std::string generated_code_path(const Settings& settings);

}  // namespace iptng::record
