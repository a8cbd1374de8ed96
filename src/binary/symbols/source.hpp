// What debug information says about code. Places in the code are offsets in the binary's file.
// Text and pointers last as long as the Binary.
#pragma once

#include <cstdint>
#include <string_view>

namespace iptng::symbols {

// In addr2line's words.
constexpr std::string_view unknown_file = "??";

struct SourceLine {
  std::string_view file;  // The full path.
  uint32_t line = 0;      // 0 if the code belongs to no line.
  uint32_t discriminator =
      0;  // Tells the blocks of one line apart. It is as the compiler wrote it.
};

// A row of the line table: the code from `start` up to `end`.
struct LineRow {
  uint64_t start = 0;
  uint64_t end = 0;  // Equal to `start` if the line shares its code with the next row.
  SourceLine source;
  bool is_statement = false;
};

// One copy of a function's code: either a function of the binary, or a copy that is inlined in
// another. Its address is its identity.
struct SourceFunction {
  // The function of the binary that holds it, which may be itself.
  [[nodiscard]] const SourceFunction& outermost() const {
    const SourceFunction* function = this;
    while (function->caller != nullptr) function = function->caller;
    return *function;
  }

  std::string_view linkage_name;  // Mangled if the compiler says how, and otherwise `name`.
  std::string_view name;          // As in the source, without its class or namespace.
  SourceLine declared;            // Go's compiler and assemblers give no line.
  uint64_t entry = 0;

  const SourceFunction* caller = nullptr;  // What it is inlined in, or null.
  SourceLine call_site{};                  // In the source of `caller`.

  // GCC can split a function's body from its first tests, and then inline the body again. The
  // result looks like a call, and is none.
  bool is_split_body = false;

  // Of a function of the binary: its source file has other copies of it, which are inlined.
  bool is_also_inlined = false;
};

// A function that is active at some instruction, and where in its source it is.
struct SourceFrame {
  const SourceFunction* function;
  SourceLine source;
};

}  // namespace iptng::symbols
