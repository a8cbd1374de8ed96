#pragma once

#include <cstdint>
#include <vector>

namespace iptng::sideband {

// Copies the range [begin, end) of a file, clipped to its size. Returns 0, -pte_bad_file,
// -pte_nomem, or -pte_invalid if `begin` lies past the file's end.
[[nodiscard]] int read_file(const char* name, uint64_t begin, uint64_t end,
                            std::vector<uint8_t>& bytes);

}  // namespace iptng::sideband
