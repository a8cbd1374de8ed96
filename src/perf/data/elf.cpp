#include "perf/data/elf.hpp"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <charconv>
#include <filesystem>
#include <fstream>

#include "perf/data/features.hpp"

namespace iptng::perf {
namespace {

// Processes map devices too, and opening one can have effects.
bool is_regular(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

class ElfFile {
 public:
  explicit ElfFile(const std::string& path)
      : descriptor_(is_regular(path) ? open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1) {
    elf_version(EV_CURRENT);
    if (is_open()) elf_ = elf_begin(descriptor_, ELF_C_READ, nullptr);
  }
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile() {
    elf_end(elf_);
    if (is_open()) close(descriptor_);
  }

  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }
  [[nodiscard]] Elf* get() const { return elf_; }

  template <class Visit>
  void visit_sections(Visit visit) const {
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_, section)) != nullptr;) {
      if (GElf_Shdr header; gelf_getshdr(section, &header) != nullptr) visit(section, header);
    }
  }

  [[nodiscard]] bool has_string(size_t table, size_t offset, std::string_view wanted) const {
    const char* const text = elf_strptr(elf_, table, offset);
    return text != nullptr && text == wanted;
  }

 private:
  int descriptor_;
  Elf* elf_ = nullptr;
};

std::string build_id_in(Elf_Data* notes) {
  GElf_Nhdr note;
  size_t name = 0;
  size_t content = 0;
  for (size_t at = 0; (at = gelf_getnote(notes, at, &note, &name, &content)) != 0;) {
    const auto* const bytes = static_cast<const uint8_t*>(notes->d_buf);
    if (note.n_type == NT_GNU_BUILD_ID && text_in({bytes + name, note.n_namesz}) == ELF_NOTE_GNU) {
      return hex_of({bytes + content, std::min<size_t>(note.n_descsz, max_build_id_size)});
    }
  }
  return {};
}

void read_segments(const ElfFile& file, ElfFacts& facts) {
  GElf_Phdr header;
  for (int index = 0; gelf_getphdr(file.get(), index, &header) != nullptr; ++index) {
    if (header.p_type == PT_LOAD) {
      facts.segments.push_back({header.p_vaddr, header.p_filesz, header.p_offset});
    } else if (header.p_type == PT_NOTE && facts.build_id.empty()) {
      facts.build_id = build_id_in(elf_getdata_rawchunk(
          file.get(), static_cast<int64_t>(header.p_offset), header.p_filesz, ELF_T_NHDR));
    }
  }
}

}  // namespace

std::optional<ElfFacts> examine_file(const std::string& path) {
  const ElfFile file(path);
  if (!file.is_open()) return std::nullopt;
  ElfFacts facts;
  std::error_code ignored;
  facts.file_size = std::filesystem::file_size(path, ignored);
  GElf_Ehdr header;
  if (gelf_getehdr(file.get(), &header) == nullptr) return facts;

  using enum ElfFacts::Abi;
  const auto narrow_abi = header.e_machine == EM_X86_64 ? x32 : ia32;
  facts.abi = header.e_ident[EI_CLASS] == ELFCLASS64 ? x64 : narrow_abi;
  read_segments(file, facts);
  size_t names = 0;
  elf_getshdrstrndx(file.get(), &names);
  file.visit_sections([&](Elf_Scn* section, const GElf_Shdr& about) {
    if (about.sh_type == SHT_NOTE && facts.build_id.empty()) {
      facts.build_id = build_id_in(elf_getdata(section, nullptr));
    }
    if (header.e_type == ET_REL && file.has_string(names, about.sh_name, ".text")) {
      facts.text_offset = about.sh_offset;
    }
  });
  return facts;
}

std::optional<uint64_t> find_elf_symbol(const std::string& path, std::string_view name) {
  const ElfFile file(path);
  std::optional<uint64_t> address;
  file.visit_sections([&](Elf_Scn* section, const GElf_Shdr& about) {
    if (about.sh_type != SHT_SYMTAB) return;
    Elf_Data* const symbols = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int index = 0; !address && gelf_getsym(symbols, index, &symbol) != nullptr; ++index) {
      if (file.has_string(about.sh_link, symbol.st_name, name)) address = symbol.st_value;
    }
  });
  return address;
}

std::optional<uint64_t> find_listed_symbol(const std::string& path, std::string_view name) {
  if (!is_regular(path)) return std::nullopt;
  std::ifstream file(path);
  const std::string ending = std::string(" ").append(name);
  for (std::string line; std::getline(file, line);) {
    if (line.ends_with('\r')) line.pop_back();
    if (!line.ends_with(ending)) continue;
    uint64_t address = 0;  // It stays so if the kernel hid its addresses.
    std::from_chars(line.data(), line.data() + line.size(), address, 16);
    if (address != 0) return address;
  }
  return std::nullopt;
}

}  // namespace iptng::perf
