#include "recording/running_kernel.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>

#include "elf/elf_file.hpp"
#include "perf/features.hpp"

namespace iptng::recording {

std::string RunningKernel::build_id() const {
  const auto padded = [](uint32_t size) { return (size_t{size} + 3) & ~size_t{3}; };
  const std::vector<uint8_t> notes = elf::read_bytes(root_ + "/sys/kernel/notes", 0, 64 << 10);
  for (perf::Fields in(notes); in.ok();) {
    const uint32_t name_size = in.u32();
    const uint32_t size = in.u32();
    const uint32_t type = in.u32();
    const std::string_view name = perf::text_in(in.bytes(padded(name_size)));
    const auto content = in.bytes(padded(size));
    if (in.ok() && type == NT_GNU_BUILD_ID && name == ELF_NOTE_GNU) {
      return perf::hex_of(content.first(std::min<size_t>(size, perf::max_build_id_size)));
    }
  }
  return {};
}

std::string RunningKernel::release() const {
  std::string text;
  std::ifstream(root_ + "/proc/sys/kernel/osrelease") >> text;
  return text;
}

// "snd_hda_intel 57344 3 - Live 0xffffffffc0a41000 (E)".
bool RunningKernel::has_module_at(std::string_view name, uint64_t address) const {
  name.remove_prefix(name.find_last_of("/[") + 1);
  std::string own_name(name.substr(0, std::min(name.find(".ko"), name.find(']'))));
  std::ranges::replace(own_name, '-', '_');

  std::ifstream modules(root_ + "/proc/modules");
  for (std::string line; std::getline(modules, line);) {
    const size_t number = line.find(" 0x");
    if (!line.starts_with(own_name + ' ') || number == std::string::npos) continue;
    return std::strtoull(line.c_str() + number, nullptr, 16) == address;
  }
  return false;
}

std::vector<uint8_t> RunningKernel::copy_memory(std::span<const elf::Segment> ranges) const {
  constexpr uint64_t max_size = 512 << 20;
  const std::string kcore = root_ + "/proc/kcore";
  const std::vector<elf::LoadSegment> segments = elf::ElfFile(kcore).segments();
  std::vector<uint8_t> file(sizeof(Elf64_Ehdr));
  std::vector<Elf64_Phdr> table;
  for (const elf::Segment& range : ranges) {
    const auto around = std::ranges::find_if(segments, [&](const elf::LoadSegment& each) {
      return range.address - each.address < each.file_size;
    });
    if (around == segments.end() || table.size() == PN_XNUM - 1) continue;
    const uint64_t inside = range.address - around->address;
    const uint64_t room = max_size - std::min<uint64_t>(file.size(), max_size);
    const std::vector<uint8_t> bytes = elf::read_bytes(
        kcore, around->offset + inside, std::min({range.size, around->file_size - inside, room}));
    if (bytes.empty()) continue;
    table.push_back(
        {PT_LOAD, PF_R | PF_X, file.size(), range.address, 0, bytes.size(), bytes.size(), 1});
    file.insert(file.end(), bytes.begin(), bytes.end());
  }
  if (table.empty()) return {};

  Elf64_Ehdr header{};
  std::memcpy(header.e_ident, ELFMAG, SELFMAG);
  header.e_ident[EI_CLASS] = ELFCLASS64;
  header.e_ident[EI_DATA] = ELFDATA2LSB;
  header.e_version = header.e_ident[EI_VERSION] = EV_CURRENT;
  header.e_type = ET_CORE;
  header.e_machine = EM_X86_64;
  header.e_ehsize = sizeof header;
  header.e_phentsize = sizeof(Elf64_Phdr);
  header.e_phnum = static_cast<uint16_t>(table.size());
  header.e_phoff = (file.size() + 7) & ~size_t{7};
  file.resize(header.e_phoff + table.size() * sizeof(Elf64_Phdr));
  std::memcpy(file.data(), &header, sizeof header);
  std::memcpy(&file[header.e_phoff], table.data(), table.size() * sizeof(Elf64_Phdr));
  return file;
}

}  // namespace iptng::recording
