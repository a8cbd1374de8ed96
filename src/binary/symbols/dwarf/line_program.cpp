#include "symbols/dwarf/line_program.hpp"

#include <dwarf.h>

namespace iptng::symbols {
namespace {

using Row = LineProgram::Row;

// GNU's linkers move discarded code to 0, and others to one of the two highest addresses.
bool is_discarded(uint64_t address) {
  return address == 0 || address >= UINT64_MAX - 1 || address == UINT32_MAX ||
         address == UINT32_MAX - 1;
}

bool is_sound(std::span<const Row> sequence) {
  return !is_discarded(sequence.front().address) &&
         sequence.front().address < sequence.back().address &&
         std::ranges::is_sorted(sequence, {}, &Row::address);
}

std::vector<Row> join_sound_sequences(std::span<const Row> rows) {
  std::vector<std::span<const Row>> sequences;
  for (size_t first = 0, last = 0; last < rows.size(); ++last) {
    if (!rows[last].ends_sequence) continue;
    const auto sequence = rows.subspan(first, last + 1 - first);
    if (is_sound(sequence)) sequences.push_back(sequence);
    first = last + 1;
  }
  std::ranges::stable_sort(sequences, {}, [](auto sequence) { return sequence.front().address; });

  std::vector<Row> joined;
  joined.reserve(rows.size());
  for (const std::span<const Row> sequence : sequences) {
    // Functions that the linker has folded into one keep the lines of the first.
    if (!joined.empty() && sequence.front().address < joined.back().address) continue;
    // A row at the very end has no code, and would pass for a row of what follows.
    for (const Row& row : sequence) {
      if (row.address < sequence.back().address || row.ends_sequence) joined.push_back(row);
    }
  }
  return joined;
}

const char* text_at(std::span<const uint8_t> section, uint64_t offset) {
  return offset < section.size() ? reinterpret_cast<const char*>(&section[offset]) : "";
}

// The section has a NUL behind it, so even a string that is cut short has an end.
const char* take_text(ByteReader& reader) { return reader.empty() ? "" : reader.text().data(); }

}  // namespace

// Reads the fields of DWARF 5's lists of folders and files.
struct LineProgram::Strings {
  struct Value {
    const char* text = "";
    uint64_t number = 0;
  };

  Value read(ByteReader& reader, uint64_t form) const {
    switch (form) {
      case DW_FORM_string: return {take_text(reader)};
      case DW_FORM_strp: return {text_at(general, reader.number(offset_size))};
      case DW_FORM_line_strp: return {text_at(of_lines, reader.number(offset_size))};
      case DW_FORM_strp_sup:
      case DW_FORM_GNU_strp_alt: return {text_at(of_supplement, reader.number(offset_size))};
      case DW_FORM_udata: return {.number = reader.unsigned_leb()};
      case DW_FORM_data1: return {.number = reader.number(1)};
      case DW_FORM_data2: return {.number = reader.number(2)};
      case DW_FORM_data4: return {.number = reader.number(4)};
      case DW_FORM_data8: return {.number = reader.number(8)};
      case DW_FORM_data16: reader.skip(16); return {};
      case DW_FORM_block: reader.skip(reader.unsigned_leb()); return {};
      default: reader.skip(reader.size()); return {};  // Nothing behind it can be found.
    }
  }

  std::span<const uint8_t> general;
  std::span<const uint8_t> of_lines;
  std::span<const uint8_t> of_supplement;
  uint64_t offset_size;
};

LineProgram::LineProgram(const DwarfFile& file, const DwarfFile* supplement, uint64_t offset,
                         StepBudget& budget) {
  ByteReader section(file.section("line"), offset);
  const uint64_t length = section.number(4);
  const uint64_t offset_size = length == UINT32_MAX ? 8 : 4;
  ByteReader unit(section.bytes(offset_size == 8 ? section.number(8) : length));
  const uint64_t version = unit.number(2);
  if (version < 2 || version > 5) return;
  if (version == 5) unit.skip(2);  // The sizes of an address and of a segment.

  ByteReader header(unit.bytes(unit.number(offset_size)));
  if (!budget.spend(header.size())) return;
  instruction_size_ = header.byte();
  if (version >= 4) header.skip(1);  // Operations in an instruction, which is 1 but for VLIW.
  starts_as_statement_ = header.byte() != 0;
  line_base_ = static_cast<int8_t>(header.byte());
  line_range_ = std::max<uint8_t>(header.byte(), 1);
  opcode_base_ = std::max<uint8_t>(header.byte(), 1);
  operand_counts_ = header.bytes(opcode_base_ - 1U);
  program_ = unit.bytes(unit.size());

  if (version < 5) {
    read_old_files(header);
    return;
  }
  const auto shared = supplement != nullptr ? supplement->section("str") : decltype(program_){};
  read_files(header, {file.section("str"), file.section("line_str"), shared, offset_size}, budget);
}

// Both lists count from 1. Folder 0 is that of the unit.
void LineProgram::read_old_files(ByteReader header) {
  std::vector<const char*> folders = {""};
  for (const char* name = nullptr; *(name = take_text(header)) != '\0';) folders.push_back(name);
  files_.emplace_back();
  for (const char* name = nullptr; *(name = take_text(header)) != '\0';) {
    const uint64_t folder = header.unsigned_leb();
    header.unsigned_leb();  // Its time,
    header.unsigned_leb();  // and its size.
    files_.push_back({folder < folders.size() ? folders[folder] : "", name});
  }
}

// Each list starts by saying which fields its entries have.
void LineProgram::read_files(ByteReader header, const Strings& strings, StepBudget& budget) {
  const auto read_list = [&](std::span<const File> folders) {
    std::vector<std::pair<uint64_t, uint64_t>> fields(header.byte());
    for (auto& [content, form] : fields) {
      content = header.unsigned_leb();
      form = header.unsigned_leb();
    }
    std::vector<File> list;
    for (uint64_t left = header.unsigned_leb();
         left != 0 && !fields.empty() && !header.empty() && budget.spend(); --left) {
      File& entry = list.emplace_back();
      for (const auto& [content, form] : fields) {
        const auto [text, number] = strings.read(header, form);
        if (content == DW_LNCT_path) entry.name = text;
        if (content == DW_LNCT_directory_index && number < folders.size()) {
          entry.folder = folders[number].name;
        }
      }
    }
    return list;
  };
  files_ = read_list(read_list({}));
}

std::vector<Row> LineProgram::rows(StepBudget& budget) const {
  if (!budget.spend(program_.size())) return {};
  return join_sound_sequences(run());
}

std::vector<Row> LineProgram::run() const {
  const Row first{.is_statement = starts_as_statement_};
  Row row = first;
  std::vector<Row> rows;
  const auto add_row = [&] {
    rows.push_back(row);
    row.discriminator = 0;
  };
  const auto advance = [&](uint64_t steps) { row.address += steps * instruction_size_; };
  const auto run_extended = [&](ByteReader operation) {
    switch (operation.byte()) {
      case DW_LNE_end_sequence:
        row.ends_sequence = true;
        add_row();
        row = first;
        break;
      case DW_LNE_set_address: row.address = operation.number(operation.size()); break;
      case DW_LNE_set_discriminator:
        row.discriminator = static_cast<uint32_t>(operation.unsigned_leb());
        break;
      default: break;
    }
  };

  for (ByteReader code(program_); !code.empty();) {
    const uint8_t opcode = code.byte();
    if (opcode >= opcode_base_) {  // One byte that moves both address and line, and adds a row.
      const int both = opcode - opcode_base_;
      advance(static_cast<uint64_t>(both / line_range_));
      row.line += static_cast<uint32_t>(line_base_ + both % line_range_);
      add_row();
      continue;
    }
    switch (opcode) {
      case 0: run_extended(ByteReader(code.bytes(code.unsigned_leb()))); break;
      case DW_LNS_copy: add_row(); break;
      case DW_LNS_advance_pc: advance(code.unsigned_leb()); break;
      case DW_LNS_advance_line: row.line += static_cast<uint32_t>(code.signed_leb()); break;
      case DW_LNS_set_file: row.file = static_cast<uint32_t>(code.unsigned_leb()); break;
      case DW_LNS_negate_stmt: row.is_statement = !row.is_statement; break;
      case DW_LNS_const_add_pc: advance((255U - opcode_base_) / line_range_); break;
      case DW_LNS_fixed_advance_pc: row.address += code.number(2); break;
      default:
        for (auto left = ByteReader(operand_counts_, opcode - 1U).byte(); left != 0; --left) {
          code.unsigned_leb();
        }
    }
  }
  return rows;
}

}  // namespace iptng::symbols
