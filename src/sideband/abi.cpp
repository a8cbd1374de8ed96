#include "sideband/abi.hpp"

#include "elf/elf_file.hpp"

namespace iptng::sideband {

Abi abi_of_file(const std::string& path) {
  const std::optional<elf::Target> target = elf::read_target(path);
  if (!target) return Abi::unknown;
  if (target->is_64_bit) return Abi::x64;
  switch (target->machine) {
    case EM_X86_64: return Abi::x32;
    case EM_386: return Abi::ia32;
    default: return Abi::unknown;
  }
}

}  // namespace iptng::sideband
