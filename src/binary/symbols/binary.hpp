// The functions and source lines of one executable or library.
//
// Every place in the code is an offset in the file: address - mapping's start + mapping's offset.
// The file is untrusted, and is read and never mapped. What is missing, damaged or not ELF gives
// empty answers and no error. Parts are read on first use, under a lock, so any threads may
// share a Binary.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "symbols/source.hpp"
#include "symbols/symbol_table.hpp"

namespace iptng::symbols {

// Where a binary is, and where to look for its separate debug file. Only local files are tried.
struct Location {
  std::string path;              // The file that holds the code.
  std::string recorded_path{};   // Its name on the traced machine. Empty means `path`.
  std::string symfs{};           // Goes in front of `recorded_path` and /usr/lib/debug.
  std::string build_id_cache{};  // Such as ~/.debug. Empty means none.
};

// A stretch of one function's code.
struct Extent {
  uint64_t start;
  uint64_t size;
  uint64_t entry;  // Of the function. It is `start`, except for a part that was moved away.
};

class Binary {
 public:
  explicit Binary(Location location);
  ~Binary();

  // The code that the symbol tables of the binary and its debug file name, and all of the PLT.
  const SymbolTable& symbols();

  // The same as `perf script` has it, with its choice among aliases.
  const SymbolTable& perf_symbols();

  // Whether only its exported functions have names.
  bool is_stripped();

  // The functions by the unwind tables, which a stripped file still has. In order of offset.
  std::span<const Extent> extents();

  // As addr2line answers: the innermost line, if code is inlined.
  std::optional<SourceLine> line_at(uint64_t offset);

  // The innermost function at `offset`, inlined or not, or null. It leads to its callers, so one
  // pointer stands for the whole chain.
  const SourceFunction* function_at(uint64_t offset);

  // That chain, innermost first, as `addr2line -i` lists it. The first frame has the line of the
  // instruction, and each other that of its call.
  std::vector<SourceFrame> frames_at(uint64_t offset);

  // Demangled, without parameters. GCC leaves out the class and namespace of a local function.
  std::string name_of(const SourceFunction& function);

  // What addr2line falls back on: the source file that the symbol table names for the function
  // before `offset`, which may be "" or unknown_file. Nothing if its section has no such function.
  std::optional<std::string_view> file_at(uint64_t offset);

  // All rows of the line table, and all functions and their inlined copies, in order of offset.
  std::vector<LineRow> lines();
  std::vector<const SourceFunction*> functions();

  // The files, such as a .dwo, that the answers so far would have needed and that were not found.
  std::vector<std::string> missing_debug_files();

  // All other files that names and lines come from: what each is called in an archive, and its
  // path.
  std::map<std::string, std::string> debug_files();

  // Where a program starts.
  std::optional<uint64_t> entry_point();

  bool is_32_bit();

  // In hex. Empty if there is none.
  std::string build_id();

  // Up to `size` bytes: fewer at the end of the file.
  std::vector<uint8_t> bytes(uint64_t offset, uint64_t size);

  // Between offsets and the addresses that the file was linked for.
  std::optional<uint64_t> address_of(uint64_t offset);
  std::optional<uint64_t> offset_of(uint64_t address);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace iptng::symbols
