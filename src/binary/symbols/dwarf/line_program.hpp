// The line programs of .debug_line, in DWARF 2 to 5.
//
// A program is a series of sequences, each for one stretch of code. When the linker discards a
// function it leaves the sequence, and starts it at address 0. A long one then reaches into real
// code. libdw sorts the rows of all sequences together, after which nobody can tell whose a row is.
// So we run the programs ourselves, and drop such sequences whole.
#pragma once

#include <vector>

#include "symbols/dwarf/byte_reader.hpp"
#include "symbols/dwarf/dwarf_file.hpp"

namespace iptng::symbols {

class LineProgram {
 public:
  struct File {
    const char* folder = "";  // Both end in a NUL.
    const char* name = "";
  };

  struct Row {
    uint64_t address = 0;
    uint32_t file = 1;
    uint32_t line = 1;
    uint32_t discriminator = 0;
    bool is_statement = false;
    bool ends_sequence = false;  // Then it only says where the row before it ends.
  };

  // Reads the header at `offset`. `file` and `supplement`, which may be null, must outlive it.
  LineProgram(const DwarfFile& file, const DwarfFile* supplement, uint64_t offset,
              StepBudget& budget);

  // By the numbers that rows and entries have for them.
  [[nodiscard]] std::span<const File> files() const { return files_; }

  // Runs the program. The rows are in order of address, and no two sequences overlap.
  [[nodiscard]] std::vector<Row> rows(StepBudget& budget) const;

 private:
  struct Strings;

  void read_old_files(ByteReader header);
  void read_files(ByteReader header, const Strings& strings, StepBudget& budget);
  [[nodiscard]] std::vector<Row> run() const;

  uint8_t instruction_size_ = 1;
  bool starts_as_statement_ = false;
  int8_t line_base_ = 0;
  uint8_t line_range_ = 1;
  uint8_t opcode_base_ = 1;
  std::span<const uint8_t> operand_counts_;  // Of the opcodes from 1.
  std::vector<File> files_;
  std::span<const uint8_t> program_;
};

}  // namespace iptng::symbols
