#include "symbols/elf_file.hpp"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <utility>

namespace iptng::symbols {
namespace {

// Names come from recordings, and opening a device or a pipe could block or have effects.
int open_regular(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return -1;
  return open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

}  // namespace

std::optional<uint64_t> Layout::address_of(uint64_t offset) const {
  for (const Part& part : parts_) {
    if (offset - part.offset < part.file_size) return offset - part.offset + part.address;
  }
  return {};
}

std::optional<uint64_t> Layout::offset_of(uint64_t address) const {
  for (const Part& part : parts_) {
    if (address - part.address < part.memory_size) return address - part.address + part.offset;
  }
  return {};
}

std::optional<uint64_t> Layout::offset_of_code(uint64_t address) const {
  for (const Part& part : parts_) {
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

ElfFile::ElfFile(const std::string& path) : descriptor_(open_regular(path)) {
  if (descriptor_ < 0) return;
  if (struct stat status{}; fstat(descriptor_, &status) == 0) {
    size_ = static_cast<uint64_t>(status.st_size);
  }
  elf_version(EV_CURRENT);
  elf_ = elf_begin(descriptor_, ELF_C_READ, nullptr);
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
  if (descriptor_ < 0) return;
  elf_cntl(elf_, ELF_C_FDDONE);
  close(std::exchange(descriptor_, -1));
}

const ElfFile::Section* ElfFile::section(std::string_view name) const {
  const auto found = std::ranges::find_if(sections_, [&](const Section& candidate) {
    return candidate.name == name && candidate.header.sh_type != SHT_NOBITS;
  });
  return found != sections_.end() ? &*found : nullptr;
}

Layout ElfFile::layout() const {
  std::vector<Layout::Part> parts;
  GElf_Phdr segment;
  for (int index = 0; gelf_getphdr(elf_, index, &segment) != nullptr; ++index) {
    if (segment.p_type != PT_LOAD) continue;
    parts.push_back({segment.p_vaddr, segment.p_offset, segment.p_filesz, segment.p_memsz,
                     (segment.p_flags & PF_X) != 0});
  }
  // Kernel modules and some files of `perf inject --jit` have only sections.
  if (const Section* const text = section(".text"); parts.empty() && text != nullptr) {
    const GElf_Shdr& code = text->header;
    parts.push_back({code.sh_addr, code.sh_offset, code.sh_size, code.sh_size, true});
  }
  // The files of `perf inject --jit` have an entry point that means nothing.
  const bool is_program = header_.e_type == ET_EXEC || section(".dynamic") != nullptr;
  return {std::move(parts), is_program ? header_.e_entry : UINT64_MAX};
}

std::string ElfFile::build_id() const {
  const void* id = nullptr;
  const ssize_t size = elf_kind(elf_) == ELF_K_ELF ? dwelf_elf_gnu_build_id(elf_, &id) : 0;
  return build_id_text(id, size);
}

std::vector<uint8_t> ElfFile::read(const std::string& path, uint64_t offset, uint64_t size) {
  std::error_code error;
  const uint64_t file_size = std::filesystem::file_size(path, error);
  if (error || offset >= file_size) return {};

  std::vector<uint8_t> bytes(std::min(size, file_size - offset));
  const int descriptor = open_regular(path);
  const ssize_t got = pread(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
  close(descriptor);
  bytes.resize(static_cast<size_t>(std::max<ssize_t>(got, 0)));
  return bytes;
}

uint64_t signed_word(std::span<const uint8_t> bytes, uint64_t at) {
  int32_t word = 0;
  if (at < bytes.size() && bytes.size() - at >= sizeof word)
    std::memcpy(&word, &bytes[at], sizeof word);
  return static_cast<uint64_t>(word);
}

std::string build_id_text(const void* id, ssize_t size) {
  const auto* const bytes = static_cast<const uint8_t*>(id);
  return size > 0 ? fmt::format("{:02x}", fmt::join(bytes, bytes + size, "")) : "";
}

}  // namespace iptng::symbols
