#include "symbols/plt.hpp"

#include <algorithm>
#include <unordered_map>

namespace iptng::symbols {
namespace {

struct Relocation {
  uint64_t slot;
  const char* name;  // Empty if the slot gets the result of the function at `addend`.
  uint64_t addend;
};

// From ".rela" or ".rel", followed by `suffix`.
std::vector<Relocation> read_relocations(const ElfFile& file, const std::string& suffix) {
  const ElfFile::Section* section = file.section(".rela" + suffix);
  if (section == nullptr) section = file.section(".rel" + suffix);
  if (section == nullptr || section->header.sh_link >= file.sections().size()) return {};
  const ElfFile::Section& table = file.sections()[section->header.sh_link];
  Elf_Data* const data = elf_getdata(section->handle, nullptr);
  Elf_Data* const symbols = elf_getdata(table.handle, nullptr);

  std::vector<Relocation> relocations;
  for (int index = 0;; ++index) {
    GElf_Rela entry;
    if (GElf_Rel brief; gelf_getrel(data, index, &brief) != nullptr) {
      entry = {brief.r_offset, brief.r_info, 0};
    } else if (gelf_getrela(data, index, &entry) == nullptr) {
      return relocations;
    }
    GElf_Sym symbol{};
    gelf_getsym(symbols, static_cast<int>(GELF_R_SYM(entry.r_info)), &symbol);
    const char* const name = elf_strptr(file.handle(), table.header.sh_link, symbol.st_name);
    relocations.push_back(
        {entry.r_offset, name != nullptr ? name : "", static_cast<uint64_t>(entry.r_addend)});
  }
}

Symbol stub(uint64_t start, uint64_t size, const char* target, Names& names) {
  const std::string linkage_name(names.measure(target));
  return {.start = start,
          .size = size,
          .linkage_name = names.keep(linkage_name + "@plt"),
          .kind = Symbol::Kind::stub,
          .style = Names::Style::stub,
          .names = &names};
}

bool starts_with_endbr(std::span<const uint8_t> code) {
  return code.size() >= 4 && code[0] == 0xf3 && code[1] == 0x0f && code[2] == 0x1e;
}

// Entries are short only if they hold nothing but the jump. Section headers are no guide.
size_t entry_size(std::span<const uint8_t> code) {
  const bool only_jumps = code.size() >= 8 && code[0] == 0xff && code[6] == 0x66;
  return only_jumps ? 8 : 16;
}

// A REL entry, as 32-bit files have, keeps its addend in the slot.
uint64_t addend_in(const ElfFile& file, uint64_t slot) {
  const ElfFile::Section* const slots = file.section(".got.plt");
  if (slots == nullptr) return 0;
  return static_cast<uint32_t>(signed_word(slots->bytes(), slot - slots->header.sh_addr));
}

// The slot that the stub at `address` jumps through, or 0.
uint64_t slot_of(const ElfFile& file, std::span<const uint8_t> code, uint64_t address) {
  constexpr uint8_t bnd_prefix = 0xf2;
  size_t at = starts_with_endbr(code) ? 4 : 0;
  if (at < code.size() && code[at] == bnd_prefix) ++at;
  if (at + 6 > code.size() || code[at] != 0xff) return 0;
  const uint64_t distance = signed_word(code, at + 2);

  if (code[at + 1] == 0x25) {  // jmp [rip + distance], which in 32-bit code is jmp [distance].
    return file.header().e_machine == EM_386 ? static_cast<uint32_t>(distance)
                                             : address + at + 6 + distance;
  }
  const ElfFile::Section* const base = file.section(".got.plt");  // jmp [ebx + distance]
  return code[at + 1] == 0xa3 && base != nullptr ? base->header.sh_addr + distance : 0;
}

}  // namespace

std::vector<Symbol> read_stubs(const ElfFile& binary, const FunctionAt& function_at, Names& names) {
  const Layout layout = binary.layout();
  std::unordered_map<uint64_t, const char*> targets;
  for (const char* const suffix : {".plt", ".dyn"}) {
    for (const auto& [slot, name, addend] : read_relocations(binary, suffix)) {
      if (*name != '\0') {
        targets[slot] = name;
      } else if (const auto offset =
                     layout.offset_of_code(addend != 0 ? addend : addend_in(binary, slot))) {
        const Symbol* const chooser = function_at(*offset);
        if (chooser != nullptr) targets[slot] = chooser->name().data();
      }
    }
  }

  std::vector<Symbol> stubs;
  for (const char* const name : {".plt", ".plt.sec", ".plt.got", ".iplt"}) {
    const ElfFile::Section* const section = binary.section(name);
    if (section == nullptr) continue;
    const auto code = section->bytes();
    const size_t size = entry_size(code);
    for (size_t at = 0; at + size <= code.size(); at += size) {
      const uint64_t start = section->header.sh_offset + at;
      const auto target =
          targets.find(slot_of(binary, code.subspan(at, size), section->header.sh_addr + at));
      if (target != targets.end()) {
        stubs.push_back(stub(start, size, target->second, names));
      } else if (at != 0 && stubs.back().linkage_name == name) {
        stubs.back().size += size;
      } else {
        stubs.push_back({start, size, name, {}, Symbol::Kind::stub});
      }
    }
  }
  return stubs;
}

}  // namespace iptng::symbols
