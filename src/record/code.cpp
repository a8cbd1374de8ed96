#include "record/code.hpp"

#include <fcntl.h>
#include <gelf.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>

#include "record/descriptor.hpp"
#include "record/engine.hpp"

namespace iptng::record {
namespace {

std::string build_id_in(Elf* elf, const GElf_Phdr& notes) {
  Elf_Data* const data =
      elf_getdata_rawchunk(elf, static_cast<int64_t>(notes.p_offset), notes.p_filesz, ELF_T_NHDR);
  GElf_Nhdr note{};
  size_t name = 0;
  size_t value = 0;
  for (size_t at = 0;
       data != nullptr && (at = gelf_getnote(data, at, &note, &name, &value)) != 0;) {
    const char* const bytes = static_cast<const char*>(data->d_buf);
    if (note.n_type == NT_GNU_BUILD_ID &&
        std::string_view(bytes + name, note.n_namesz).starts_with("GNU")) {
      return {bytes + value, note.n_descsz};
    }
  }
  return {};
}

Binary::Segment pages_of(const GElf_Phdr& header) {
  constexpr uint64_t page = 4096;
  const uint64_t lead = header.p_vaddr % page;
  return {header.p_vaddr - lead, header.p_offset - lead,
          (lead + header.p_filesz + page - 1) / page * page};
}

// Instructions other than branches that decide where the engine ends a block.
enum class Special { none, repeats, ends_block, halves_block };

Special classify(std::span<const uint8_t> instruction) {
  constexpr std::string_view prefixes = "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3";
  bool rep = false;
  while (instruction.size() > 1 &&
         (instruction[0] >> 4 == 4 ||
          prefixes.find(static_cast<char>(instruction[0])) != std::string_view::npos)) {
    rep = rep || instruction[0] == 0xf2 || instruction[0] == 0xf3;
    instruction = instruction.subspan(1);
  }
  const auto byte = [&](size_t at) { return at < instruction.size() ? instruction[at] : 0; };

  const bool string = (byte(0) >= 0xa4 && byte(0) <= 0xa7) || (byte(0) >= 0xaa && byte(0) <= 0xaf);
  const bool pause = rep && byte(0) == 0x90;
  const bool clflush =
      byte(0) == 0x0f && byte(1) == 0xae && byte(2) < 0xc0 && (~byte(2) & 0x38) == 0;
  const bool fma = byte(0) == 0xc4 && (byte(1) & 0x1f) == 2 && byte(3) >= 0x96 && byte(3) <= 0xbf &&
                   (byte(3) & 0xf) >= 6;
  if (rep && string) return Special::repeats;
  if (pause || clflush) return Special::ends_block;
  return fma ? Special::halves_block : Special::none;
}

}  // namespace

std::shared_ptr<const Binary> Binary::load(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (file.get() < 0 || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return nullptr;

  elf_version(EV_CURRENT);
  const std::shared_ptr<Elf> elf(elf_begin(file.get(), ELF_C_READ_MMAP, nullptr), elf_end);
  GElf_Ehdr identity{};
  size_t size = 0;
  const char* const bytes = elf_rawfile(elf.get(), &size);
  if (bytes == nullptr || gelf_getehdr(elf.get(), &identity) == nullptr ||
      identity.e_machine != EM_X86_64) {
    return nullptr;
  }

  auto binary = std::make_shared<Binary>();
  binary->path = path;
  binary->details = {.maj = major(status.st_dev),
                     .min = minor(status.st_dev),
                     .ino = status.st_ino,
                     .prot = PROT_READ | PROT_EXEC,
                     .flags = MAP_PRIVATE};
  binary->bytes = {reinterpret_cast<const uint8_t*>(bytes), size};
  binary->owner = elf;
  GElf_Phdr header{};
  for (int index = 0; gelf_getphdr(elf.get(), index, &header) != nullptr; ++index) {
    if (header.p_type == PT_LOAD && (header.p_flags & PF_X) != 0) {
      binary->segments.push_back(pages_of(header));
    } else if (header.p_type == PT_NOTE && binary->build_id.empty()) {
      binary->build_id = build_id_in(elf.get(), header);
    }
  }
  elf_cntl(elf.get(), ELF_C_FDDONE);
  return binary;
}

void AddressSpace::map(const Mapping& mapping) {
  unmap(mapping.segment.address, mapping.segment.size);
  mappings_.emplace(mapping.segment.address + mapping.segment.size, mapping);
}

void AddressSpace::unmap(uint64_t address, uint64_t size) {
  std::erase_if(mappings_, [&](const auto& entry) {
    return address < entry.first && entry.second.segment.address < address + size;
  });
  blocks_.clear();
}

const Block& AddressSpace::block_at(uint64_t address) {
  const auto [entry, is_new] = blocks_.try_emplace(address);
  if (is_new) entry->second = decode(address);
  return entry->second;
}

std::optional<uint32_t> AddressSpace::index_in(const Block& block, uint64_t address) const {
  if (address < block.begin || address > block.last) return std::nullopt;
  if (address == block.begin) return 0;
  const Block part = decode(block.begin, address);
  return part.end.following(part.last) == address ? std::optional(part.count) : std::nullopt;
}

std::span<const uint8_t> AddressSpace::bytes_at(uint64_t address) const {
  const auto entry = mappings_.upper_bound(address);
  if (entry == mappings_.end() || address < entry->second.segment.address) return {};
  const auto& [binary, segment] = entry->second;
  const uint64_t offset = segment.offset + (address - segment.address);
  return binary->bytes.subspan(std::min<uint64_t>(offset, binary->bytes.size()));
}

Block AddressSpace::decode(uint64_t address, uint64_t stop) const {
  Block block;
  block.begin = address;
  for (unsigned most = max_block_instructions; block.count < most && address != stop;) {
    const auto bytes = bytes_at(address);
    const x86::Instruction instruction = x86::decode(bytes, ptem_64bit);
    if (instruction.size == 0) break;
    const Special special = classify(bytes.first(instruction.size));
    block = {block.begin, address, block.count + 1, instruction, special == Special::repeats};
    if (instruction.successor != x86::Successor::following) break;
    if (special == Special::repeats || special == Special::ends_block) break;
    if (special == Special::halves_block) most = max_block_instructions / 2 + 1;
    address += instruction.size;
  }
  return block;
}

}  // namespace iptng::record
