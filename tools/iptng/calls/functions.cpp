#include "iptng/calls/functions.hpp"

namespace iptng::tools::calls {
namespace {

using symbols::Symbol;

std::string_view before(std::string_view text, std::string_view end) {
  return text.substr(0, text.find(end));
}

Function::Role role_of(const Symbol& symbol) {
  using enum Function::Role;
  const std::string& name = symbol.name;
  if (symbol.kind == Symbol::Kind::stub) return name.ends_with("@plt") ? stub : lazy_stub;
  if (name.starts_with("__x86_indirect_") || name.ends_with("_return_thunk")) return stub;
  return name == "_Unwind_Resume" ? rethrower : ordinary;
}

}  // namespace

Spot Functions::called_at(uint64_t address) {
  Memo& memo = remembered(address);
  if (memo.spot.function != nullptr) return memo.spot;
  if (memo.callee == nullptr) memo.callee = nameless(memo.dso, memo.offset, address, false);
  return {.function = memo.callee, .is_entry = true, .has_code = memo.spot.has_code};
}

Functions::Memo& Functions::remembered(uint64_t address) {
  const Mapping mapping = samples_.mapping(address);
  const uint64_t offset = mapping.dso != nullptr ? mapping.offset_of(address) : address;
  Memo& memo = memos_[(address ^ address / memo_size) % memo_size];
  if (memo.dso != mapping.dso || memo.offset != offset) {
    memo = {mapping.dso, offset, look_up(mapping.dso, offset, address)};
  }
  return memo;
}

Spot Functions::look_up(const Dso* dso, uint64_t offset, uint64_t address) {
  if (dso == nullptr) return {.has_code = false};
  symbols::Binary* const binary = dso->binary.get();
  Spot spot{.starts_program = binary != nullptr && binary->entry_point() == offset,
            .has_code = dso->status == Dso::Status::found};

  const Symbol* symbol = nullptr;
  if (!dso->symbol_list.empty()) {
    symbol = samples_.place(address).symbol;
  } else if (binary != nullptr) {
    symbol = binary->symbols().find(offset);
  }

  if (symbol != nullptr) {
    spot.function = named(*dso, *symbol);
    spot.is_entry = symbol->start == (dso->symbol_list.empty() ? offset : address) &&
                    before(symbol->name, ".cold") == symbol->name;
  } else if (const auto start = binary != nullptr ? binary->function_start(offset) : std::nullopt) {
    spot.function = nameless(dso, *start, address - (offset - *start), true);
    spot.is_entry = offset == *start;
  }
  return spot;
}

const Function* Functions::named(const Dso& dso, const Symbol& symbol) {
  const auto [known, is_new] = named_.try_emplace({&dso, before(symbol.linkage_name, ".cold")});
  if (is_new) {
    const bool is_plt = symbol.name.ends_with("@plt");
    known->second = {.name = intern(before(symbol.name, ".cold")),
                     .target = is_plt ? intern(before(symbol.name, "@plt")) : nullptr,
                     .role = role_of(symbol),
                     .has_symbol = true,
                     .has_extent = true};
  }
  return &known->second;
}

// It is called what addr2line or a disassembler would need to find it.
const Function* Functions::nameless(const Dso* dso, uint64_t offset, uint64_t address,
                                    bool has_extent) {
  if (nameless_.size() >= max_functions && !nameless_.contains({dso, offset})) return &unknown_code;
  const auto [known, is_new] = nameless_.try_emplace({dso, offset});
  if (!is_new) return &known->second;

  std::string name = fmt::format("{:#x}", address);
  if (dso != nullptr && dso->name.starts_with('/') && dso->status != Dso::Status::no_file) {
    if (const auto place = dso->binary ? dso->binary->address_of(offset) : offset) {
      name = fmt::format("{}+{:#x}", dso->name.substr(dso->name.rfind('/') + 1), *place);
    }
  }
  known->second = {.name = intern(name), .has_extent = has_extent};
  return &known->second;
}

}  // namespace iptng::tools::calls
