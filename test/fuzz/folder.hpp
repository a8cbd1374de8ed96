// A fuzzer's own files. Inputs name files too, so from the first call of either function, open()
// finds nothing outside this folder.
#pragma once

#include "fuzzer.hpp"

namespace iptng::fuzz {

// Its path ends with a slash. It lasts as long as the process.
const std::string& folder();

// Returns the file's path.
std::string put_file(std::string_view name, const Bytes& bytes);

}  // namespace iptng::fuzz
