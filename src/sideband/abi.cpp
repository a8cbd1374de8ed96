#include "sideband/abi.hpp"

#include <elf.h>

#include <cstddef>
#include <cstring>
#include <filesystem>

#include "sideband/file.hpp"

namespace iptng::sideband {

Abi abi_of_file(const char* name) {
  // Processes map devices too, and opening one can have effects.
  if (std::error_code ignored; !std::filesystem::is_regular_file(name, ignored))
    return Abi::unknown;

  // The two classes of ELF header are alike up to the end of e_machine.
  constexpr size_t machine_at = offsetof(Elf32_Ehdr, e_machine);
  constexpr size_t size = machine_at + sizeof(Elf32_Half);
  std::vector<uint8_t> header;
  if (read_file(name, 0, size, header) < 0 || header.size() < size ||
      std::memcmp(header.data(), ELFMAG, SELFMAG) != 0 || header[EI_VERSION] != EV_CURRENT) {
    return Abi::unknown;
  }
  if (header[EI_CLASS] == ELFCLASS64) return Abi::x64;
  if (header[EI_CLASS] != ELFCLASS32) return Abi::unknown;
  switch (header[machine_at] | header[machine_at + 1] << 8) {
    case EM_X86_64: return Abi::x32;
    case EM_386: return Abi::ia32;
    default: return Abi::unknown;
  }
}

}  // namespace iptng::sideband
