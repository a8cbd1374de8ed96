#include "recorder/code_file.hpp"

#include <sys/mman.h>
#include <sys/sysmacros.h>

#include <algorithm>

#include "elf/elf_file.hpp"
#include "platform/failure.hpp"
#include "symbols/binary.hpp"

namespace iptng::record {
namespace {

// By any name under which our tools or perf show the function, or by its linkage name.
std::set<uint64_t> starts_of(const std::string& function, const std::string& path) {
  symbols::Binary binary({path});
  std::set<uint64_t> starts;
  for (const symbols::SymbolTable* table : {&binary.symbols(), &binary.perf_symbols()}) {
    for (const symbols::Symbol& symbol : table->all()) {
      if (symbol.kind == symbols::Symbol::Kind::stub) continue;
      const std::string_view unversioned =
          symbol.linkage_name.substr(0, symbol.linkage_name.find('@'));
      if (unversioned == function || symbol.name() == function) starts.insert(symbol.start);
    }
  }
  return starts;
}

}  // namespace

bool CodeFile::holds(uint64_t offset, ByteSpan code) const {
  try {
    return file.has(offset, code.size()) &&
           std::ranges::equal(file.read(offset, code.size()), code);
  } catch (const Failure&) {
    return false;  // It has been cut short since.
  }
}

std::shared_ptr<const CodeFile> CodeFiles::open(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return nullptr;
  const decltype(Known::version) version(status.st_ino, status.st_size, status.st_mtim.tv_sec,
                                         status.st_mtim.tv_nsec);
  Known& known = known_[path];
  if (auto file = known.file.lock(); file && known.version == version) return file;

  const elf::ElfFile elf(path);
  if (elf.header().e_machine != EM_X86_64) return nullptr;
  const ByteSpan id = elf.raw_build_id();
  auto file = std::make_shared<CodeFile>(CodeFile{
      .path = path,
      .build_id = std::string(id.begin(), id.end()),
      .details = {.maj = major(status.st_dev), .min = minor(status.st_dev), .ino = status.st_ino}});
  try {
    file->file = File::open(path);
  } catch (const Failure&) {
    return nullptr;
  }
  if (!trigger_.empty() && known.version != version) known.triggers = starts_of(trigger_, path);
  file->triggers = known.triggers;
  has_found_trigger_ = has_found_trigger_ || !known.triggers.empty();
  known.version = version;
  known.file = file;
  return file;
}

}  // namespace iptng::record
