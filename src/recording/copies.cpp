#include "recording/copies.hpp"

#include <sys/auxv.h>

#include "elf/elf_file.hpp"
#include "elf/unpack.hpp"
#include "platform/failure.hpp"

namespace iptng::recording {

std::string Copies::of(ByteSpan bytes) {
  if (bytes.empty()) return {};
  try {
    File file = File::temporary();
    file.append(bytes);
    return files_.emplace_back(std::move(file)).path_of_descriptor();
  } catch (const Failure&) {
    return {};
  }
}

std::string Copies::unpacked(const std::string& path) {
  constexpr size_t max_module_size = 256 << 20;
  if (!elf::is_packed(elf::read_bytes(path, 0, elf::max_magic_size))) return path;
  return of(elf::unpack(elf::read_bytes(path, 0, max_module_size), max_module_size));
}

// The section headers come last in its image.
std::string Copies::own_vdso() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel passes it.
  const auto* const image = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  if (image == nullptr || image->e_machine != EM_X86_64) return {};
  return of({image->e_ident, image->e_shoff + size_t{image->e_shnum} * image->e_shentsize});
}

}  // namespace iptng::recording
