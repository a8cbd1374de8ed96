#include "elf/elf_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <utility>

#include "perf/features.hpp"

namespace iptng::elf {
namespace {

// Returns a descriptor, or -1. Without O_NONBLOCK, a pipe put in the file's place would hang us.
int open_regular(const std::string& path, struct stat& status) {
  struct stat found {};
  if (stat(path.c_str(), &found) != 0 || !S_ISREG(found.st_mode)) return -1;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return -1;
  if (fstat(descriptor, &found) != 0 || !S_ISREG(found.st_mode)) {
    close(descriptor);
    return -1;
  }
  status = found;
  return descriptor;
}

// `notes` may be null.
std::span<const uint8_t> note_in(Elf_Data* notes, std::string_view owner, uint32_t type) {
  GElf_Nhdr note;
  size_t name = 0;
  size_t content = 0;
  for (size_t at = 0;
       notes != nullptr && (at = gelf_getnote(notes, at, &note, &name, &content)) != 0;) {
    const auto* const bytes = static_cast<const uint8_t*>(notes->d_buf);
    if (note.n_type == type && perf::text_in({bytes + name, note.n_namesz}) == owner) {
      return {bytes + content, note.n_descsz};
    }
  }
  return {};
}

std::string bad_headers(int libelf_error) {
  const char* const reason = elf_errmsg(libelf_error);
  return std::string("bad ELF headers: ") + (reason != nullptr ? reason : "they cannot be read");
}

}  // namespace

std::optional<uint64_t> Layout::address_of(uint64_t offset) const {
  for (const LoadSegment& part : parts_) {
    if (offset - part.offset < part.file_size) return offset - part.offset + part.address;
  }
  return {};
}

std::optional<uint64_t> Layout::offset_of(uint64_t address) const {
  for (const LoadSegment& part : parts_) {
    if (address - part.address < part.memory_size) return address - part.address + part.offset;
  }
  return {};
}

std::optional<uint64_t> Layout::offset_of_code(uint64_t address) const {
  for (const LoadSegment& part : parts_) {
    if (part.is_code && address - part.address < part.file_size) {
      return address - part.address + part.offset;
    }
  }
  return {};
}

std::span<const uint8_t> ElfFile::Section::bytes() const {
  const Elf_Data* const data = elf_rawdata(handle, nullptr);
  if (data == nullptr || data->d_buf == nullptr) return {};
  return {static_cast<const uint8_t*>(data->d_buf), data->d_size};
}

ElfFile::ElfFile(const std::string& path, Access access)
    : descriptor_(open_regular(path, status_)) {
  if (!is_open()) return;
  elf_version(EV_CURRENT);
  elf_ = elf_begin(descriptor_, access == Access::map ? ELF_C_READ_MMAP : ELF_C_READ, nullptr);
  read_headers();
}

ElfFile::ElfFile(std::vector<uint8_t> image) : image_(std::move(image)), descriptor_(-1) {
  if (image_.empty()) return;
  status_.st_size = static_cast<off_t>(image_.size());
  elf_version(EV_CURRENT);
  elf_ = elf_memory(reinterpret_cast<char*>(image_.data()), image_.size());
  read_headers();
}

void ElfFile::read_headers() {
  if (elf_ == nullptr) open_error_ = elf_errno();
  size_t names = 0;
  if (gelf_getehdr(elf_, &header_) == nullptr || elf_getshdrstrndx(elf_, &names) != 0) return;

  for (Section section{}; (section.handle = elf_getscn(elf_, sections_.size())) != nullptr;) {
    if (gelf_getshdr(section.handle, &section.header) == nullptr) break;
    const char* const name = elf_strptr(elf_, names, section.header.sh_name);
    section.name = name != nullptr ? name : "";
    sections_.push_back(section);
  }
}

ElfFile::~ElfFile() {
  stop_reading();
  elf_end(elf_);
}

void ElfFile::stop_reading() {
  if (!is_open()) return;
  elf_cntl(elf_, ELF_C_FDDONE);
  close(std::exchange(descriptor_, -1));
}

const ElfFile::Section* ElfFile::section(std::string_view name) const {
  const auto found = std::ranges::find_if(sections_, [&](const Section& candidate) {
    return candidate.name == name && candidate.header.sh_type != SHT_NOBITS;
  });
  return found != sections_.end() ? &*found : nullptr;
}

std::string ElfFile::defect() const {
  constexpr int last_error = -1;
  if (elf_ == nullptr) return bad_headers(open_error_);
  if (elf_kind(elf_) != ELF_K_ELF) return "it is not an ELF file";
  size_t count = 0;
  GElf_Ehdr start;
  if (elf_getphdrnum(elf_, &count) != 0 || gelf_getehdr(elf_, &start) == nullptr) {
    return bad_headers(last_error);
  }
  // libelf counts only the entries that the file has room for.
  if (count < start.e_phnum) return "bad ELF headers: they are cut off";
  GElf_Phdr entry;
  for (size_t index = 0; index < count; ++index) {
    if (gelf_getphdr(elf_, static_cast<int>(index), &entry) == nullptr) {
      return bad_headers(last_error);
    }
  }
  return {};
}

std::vector<GElf_Phdr> ElfFile::program_headers(uint32_t type) const {
  std::vector<GElf_Phdr> entries;
  GElf_Phdr entry;
  for (int index = 0; gelf_getphdr(elf_, index, &entry) != nullptr; ++index) {
    if (entry.p_type == type) entries.push_back(entry);
  }
  return entries;
}

std::vector<LoadSegment> ElfFile::segments() const {
  std::vector<LoadSegment> parts;
  for (const GElf_Phdr& entry : program_headers(PT_LOAD)) {
    const bool is_code = (entry.p_flags & PF_X) != 0;
    parts.push_back({entry.p_vaddr, entry.p_offset, entry.p_filesz, entry.p_memsz, is_code});
  }
  return parts;
}

Layout ElfFile::layout() const {
  std::vector<LoadSegment> parts = segments();
  // Kernel modules and some files of `perf inject --jit` have only sections.
  if (const Section* const text = section(".text"); parts.empty() && text != nullptr) {
    const GElf_Shdr& code = text->header;
    parts.push_back({code.sh_addr, code.sh_offset, code.sh_size, code.sh_size, true});
  }
  // The files of `perf inject --jit` have an entry point that means nothing.
  const bool is_program = header_.e_type == ET_EXEC || section(".dynamic") != nullptr;
  return {std::move(parts), is_program ? header_.e_entry : UINT64_MAX};
}

// Sections come first, because the program headers of a debug file may be those of its binary.
// Segments serve for files that have no sections, such as a kcore.
std::span<const uint8_t> ElfFile::note(std::string_view owner, uint32_t type) const {
  for (const Section& notes : sections_) {
    if (notes.header.sh_type != SHT_NOTE) continue;
    const auto found = note_in(elf_getdata(notes.handle, nullptr), owner, type);
    if (!found.empty()) return found;
  }
  for (const GElf_Phdr& notes : program_headers(PT_NOTE)) {
    const auto found = note_in(elf_getdata_rawchunk(elf_, static_cast<int64_t>(notes.p_offset),
                                                    notes.p_filesz, ELF_T_NHDR),
                               owner, type);
    if (!found.empty()) return found;
  }
  return {};
}

std::string ElfFile::build_id() const { return perf::hex_of(raw_build_id()); }

std::span<const uint8_t> ElfFile::bytes() const {
  size_t length = 0;
  const char* const start = elf_rawfile(elf_, &length);
  if (start == nullptr) return {};
  return {reinterpret_cast<const uint8_t*>(start), length};
}

// libelf would ask for the whole header. Its two classes are alike up to the end of e_machine.
std::optional<Target> read_target(const std::string& path) {
  constexpr size_t machine_at = offsetof(Elf32_Ehdr, e_machine);
  constexpr size_t size = machine_at + sizeof(Elf32_Half);
  const std::vector<uint8_t> start = read_bytes(path, 0, size);
  if (start.size() < size || std::memcmp(start.data(), ELFMAG, SELFMAG) != 0 ||
      start[EI_VERSION] != EV_CURRENT ||
      (start[EI_CLASS] != ELFCLASS32 && start[EI_CLASS] != ELFCLASS64)) {
    return std::nullopt;
  }
  return Target{.is_64_bit = start[EI_CLASS] == ELFCLASS64,
                .machine = perf::Fields(std::span(start).subspan(machine_at)).u16()};
}

std::vector<uint8_t> read_bytes(const std::string& path, uint64_t offset, uint64_t size) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  const auto file_size = static_cast<uint64_t>(status.st_size);
  if (offset >= file_size) return {};

  // The memory is allocated first, so that running out of it leaves no descriptor open.
  std::vector<uint8_t> bytes(std::min(size, file_size - offset));
  const int descriptor = open_regular(path, status);
  if (descriptor < 0) return {};
  const ssize_t got = pread(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
  close(descriptor);
  bytes.resize(static_cast<size_t>(std::max<ssize_t>(got, 0)));
  return bytes;
}

}  // namespace iptng::elf
