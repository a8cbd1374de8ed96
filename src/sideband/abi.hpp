#pragma once

#include <string>

namespace iptng::sideband {

// The kinds of x86 process. The kernel gives each a different vdso.
enum class Abi { unknown, x64, x32, ia32 };

// The kind of process that an ELF file is for. Unknown for anything else, even a missing file.
Abi abi_of_file(const std::string& path);

}  // namespace iptng::sideband
