#include "recorder/generated_code.hpp"

#include <elf.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <random>

#include "perf/features.hpp"
#include "perf/write.hpp"

namespace iptng::record {
namespace {

//     header, two segments and the build id | code | symbols | names | section table
//
// Addresses in the file are its offsets.
constexpr uint64_t note_offset = sizeof(Elf64_Ehdr) + 2 * sizeof(Elf64_Phdr);
constexpr uint64_t note_size = sizeof(Elf64_Nhdr) + sizeof ELF_NOTE_GNU + perf::max_build_id_size;
constexpr uint64_t window_alignment = 64;
enum : uint16_t { text_section = 2, names_section = 4, section_count = 5 };

// The recording names the file before its contents are known, so the id cannot be their hash.
std::string random_build_id() {
  std::random_device source;
  std::string id(perf::max_build_id_size, '\0');
  std::ranges::generate(id, [&] { return static_cast<char>(source()); });
  return id;
}

}  // namespace

bool Window::admits(uint64_t address, ByteSpan code) const {
  for (size_t at = 0, place = address - start; at < code.size(); ++at, ++place) {
    if (is_filled[place] && bytes[place] != code[at]) return false;
  }
  return true;
}

GeneratedCode::GeneratedCode(std::string path) : file_{std::move(path), random_build_id()} {
  if (file_.path.ends_with('/')) {
    file_.path += "iptng-" + perf::hex_of(bytes_of(file_.build_id).first(8)) + ".jit";
  }
}

std::shared_ptr<Window> GeneratedCode::add_window(uint64_t start, uint64_t end) {
  if (!exists()) {
    // An earlier file of this name may be linked into the build-id cache, and must stay as it is.
    unlink(file_.path.c_str());
    descriptor_.reset(open(file_.path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!exists()) fail_to("create " + file_.path);
  }
  const uint64_t size = end - start + instruction_overhang;
  auto window = std::make_shared<Window>(
      Window{start, end, size_, std::vector<uint8_t>(size), std::vector<bool>(size)});
  size_ += (size / window_alignment + 1) * window_alignment;
  if (ftruncate(descriptor_.get(), static_cast<off_t>(size_)) != 0) fail_to("write " + file_.path);
  write_head(std::nullopt);
  return window;
}

void GeneratedCode::fill(Window& window, uint64_t address, ByteSpan code) {
  const auto place = static_cast<ptrdiff_t>(address - window.start);
  std::ranges::copy(code, window.bytes.begin() + place);
  std::fill_n(window.is_filled.begin() + place, code.size(), true);
  descriptor_.write(text_of(code), file_.path, window.offset + (address - window.start));
}

void GeneratedCode::add_function(uint64_t offset, uint64_t size, const std::string& name) {
  functions_.try_emplace(offset, Function{size, name});
}

void GeneratedCode::finish() {
  if (!exists()) return;
  std::string names(1, '\0');
  const auto add_name = [&](std::string_view name) {
    const auto place = static_cast<Elf64_Word>(names.size());
    names.append(name).push_back('\0');
    return place;
  };

  perf::FieldWriter tail;
  tail.add(Elf64_Sym{});
  for (const auto& [offset, function] : functions_) {
    tail.add(Elf64_Sym{add_name(function.name), ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), STV_DEFAULT,
                       text_section, offset, function.size});
  }
  const uint64_t symbols_size = tail.data.size();
  std::array<Elf64_Shdr, section_count> sections = {{
      {},
      {add_name(".note.gnu.build-id"), SHT_NOTE, SHF_ALLOC, note_offset, note_offset, note_size, 0,
       0, 4, 0},
      {add_name(".text"), SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, code_offset, code_offset,
       size_ - code_offset, 0, 0, window_alignment, 0},
      {add_name(".symtab"), SHT_SYMTAB, 0, 0, size_, symbols_size, names_section, 1, 8,
       sizeof(Elf64_Sym)},
      {add_name(".strtab"), SHT_STRTAB, 0, 0, size_ + symbols_size, 0, 0, 0, 1, 0},
  }};
  sections[names_section].sh_size = names.size();
  const uint64_t section_table = size_ + tail.name(names).data.size();
  descriptor_.write(tail.add(sections).data, file_.path, size_);
  write_head(section_table);
}

void GeneratedCode::write_head(std::optional<uint64_t> section_table) {
  const Elf64_Ehdr header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_type = ET_DYN,
      .e_machine = EM_X86_64,
      .e_version = EV_CURRENT,
      .e_entry = 0,
      .e_phoff = sizeof(Elf64_Ehdr),
      .e_shoff = section_table.value_or(0),
      .e_flags = 0,
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_phentsize = sizeof(Elf64_Phdr),
      .e_phnum = 2,
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = section_table ? uint16_t{section_count} : uint16_t{0},
      .e_shstrndx = section_table ? uint16_t{names_section} : uint16_t{0}};
  perf::FieldWriter head;
  head.add(header, Elf64_Phdr{PT_LOAD, PF_R | PF_X, 0, 0, 0, size_, size_, code_offset});
  head.add(
      Elf64_Phdr{PT_NOTE, PF_R, note_offset, note_offset, note_offset, note_size, note_size, 4});
  head.add(Elf64_Nhdr{sizeof ELF_NOTE_GNU, perf::max_build_id_size, NT_GNU_BUILD_ID}, ELF_NOTE_GNU);
  descriptor_.write(head.data + file_.build_id, file_.path, 0);
}

}  // namespace iptng::record
