#include "symbols/dwarf/unit_functions.hpp"

#include <dwarf.h>

#include <queue>
#include <unordered_map>
#include <unordered_set>

namespace iptng::symbols {
namespace {

// Of namespaces, classes, blocks and functions, among which functions are looked for.
constexpr size_t max_nesting = 256;

// From a copy to the abstract function, and from that to its declaration, takes two.
constexpr size_t max_references = 8;

constexpr unsigned at_gnu_discriminator = 0x2136;  // <dwarf.h> lacks it.

uint32_t small_number_of(Dwarf_Die& entry, unsigned attribute) {
  return static_cast<uint32_t>(number_of(entry, attribute).value_or(0));
}

// The entry that says the rest about the same function.
std::optional<Dwarf_Die> origin_of(Dwarf_Die& entry) {
  for (const unsigned name : {DW_AT_abstract_origin, DW_AT_specification}) {
    Dwarf_Attribute value;
    Dwarf_Die origin;
    if (dwarf_formref_die(dwarf_attr(&entry, name, &value), &origin) != nullptr) return origin;
  }
  return {};
}

}  // namespace

class UnitFunctions::Reader {
 public:
  Reader(const Context& context, std::deque<SourceFunction>& functions)
      : context_(context), functions_(functions) {}

  void walk(Dwarf_Die& unit) {
    struct Level {
      Dwarf_Die next;
      const SourceFunction* around;   // Null outside functions, and in one that has no code.
      std::optional<Dwarf_Die> type;  // The class that it is a member of.
    };
    std::vector<Level> path(1);
    if (dwarf_child(&unit, &path[0].next) != 0) return;
    while (!path.empty() && context_.budget.spend()) {
      auto [entry, around, type] = path.back();
      const bool may_descend = path.size() < max_nesting;
      if (dwarf_siblingof(&entry, &path.back().next) != 0) path.pop_back();

      const int tag = dwarf_tag(&entry);
      if (tag == DW_TAG_subprogram) {
        around = add(entry, nullptr);
        if (type && dwarf_hasattr(&entry, DW_AT_decl_line) == 0)
          classes_.emplace(entry.addr, *type);
      } else if (tag == DW_TAG_inlined_subroutine && around != nullptr) {
        if (const SourceFunction* const inlined = add(entry, around)) around = inlined;
      }
      if (Dwarf_Die child; may_descend && dwarf_child(&entry, &child) == 0) {
        const bool is_class = tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
        path.push_back({child, around, is_class ? std::optional(entry) : std::nullopt});
      }
    }
  }

  // GCC gives a lambda no line, but gives one to its class, which may come later.
  void take_lines_from_classes() {
    for (const auto& [function, origin] : without_line_) {
      const auto found = classes_.find(origin);
      if (found == classes_.end()) continue;
      Dwarf_Die& type = found->second;
      function->declared = {file_of(type, DW_AT_decl_file), small_number_of(type, DW_AT_decl_line)};
    }
  }

  void mark_those_also_inlined() {
    std::unordered_set<std::string_view> inlined;
    for (const SourceFunction& each : functions_) {
      if (each.caller != nullptr && each.caller->linkage_name != each.linkage_name)
        inlined.insert(each.linkage_name);
    }
    for (SourceFunction& each : functions_) {
      each.is_also_inlined = each.caller == nullptr && inlined.contains(each.linkage_name);
    }
  }

  // Where ranges overlap, the function that was read last wins, which is the innermost.
  std::vector<Piece> pieces() {
    std::ranges::sort(claims_, {}, [](const Claim& claim) { return claim.range.start; });
    std::vector<Piece> pieces;
    std::priority_queue<std::pair<size_t, uint64_t>> open;  // A function, and a range's end.
    for (auto next = claims_.begin(); next != claims_.end() || !open.empty();) {
      const uint64_t place = std::min(next != claims_.end() ? next->range.start : UINT64_MAX,
                                      open.empty() ? UINT64_MAX : open.top().second);
      for (; next != claims_.end() && next->range.start == place; ++next) {
        open.emplace(next->function, next->range.end);
      }
      while (!open.empty() && open.top().second <= place) open.pop();
      pieces.push_back({place, open.empty() ? nullptr : &functions_[open.top().first]});
    }
    return pieces;
  }

 private:
  struct Claim {
    AddressRange range;
    size_t function;
  };

  // What all copies of a function share.
  struct Declaration {
    std::string_view linkage_name;
    std::string_view name;
    SourceLine source;
    uint32_t column = 0;
    const void* origin = nullptr;  // The last entry that it draws on.
  };

  const SourceFunction* add(Dwarf_Die& entry, const SourceFunction* caller) {
    const std::vector<AddressRange> ranges = context_.ranges.of(entry, context_.budget);
    if (ranges.empty()) return nullptr;
    // A function in several parts lists the one with its entry first.
    const auto start = context_.layout.offset_of_code(
        context_.ranges.address(entry, DW_AT_entry_pc).value_or(ranges.front().start));
    if (!start) return nullptr;
    const Declaration declared = caller != nullptr ? shared_declaration(entry) : declaration(entry);
    if (declared.linkage_name.empty()) return nullptr;

    SourceFunction function{declared.linkage_name, declared.name, declared.source, *start, caller};
    if (caller != nullptr) {
      function.call_site = {file_of(entry, DW_AT_call_file),
                            small_number_of(entry, DW_AT_call_line),
                            small_number_of(entry, at_gnu_discriminator)};
      function.is_split_body = caller->linkage_name == function.linkage_name &&
                               function.call_site.line == declared.source.line &&
                               small_number_of(entry, DW_AT_call_column) == declared.column;
    }
    for (const AddressRange& range : ranges) claims_.push_back({range, functions_.size()});
    functions_.push_back(function);
    if (declared.source.line == 0) without_line_.emplace_back(&functions_.back(), declared.origin);
    return &functions_.back();
  }

  Declaration shared_declaration(Dwarf_Die& copy) {
    auto origin = origin_of(copy);
    if (!origin) return declaration(copy);
    const auto [known, is_new] = declarations_.try_emplace(origin->addr);
    if (is_new) known->second = declaration(*origin);
    return known->second;
  }

  // Each attribute comes from the first entry that has it.
  Declaration declaration(const Dwarf_Die& function) {
    Declaration found;
    const auto fill = [&](std::string_view& name, Dwarf_Die& entry, unsigned attribute) {
      const char* const text = name.empty() ? text_of(entry, attribute) : nullptr;
      if (text == nullptr) return;
      name = context_.names.measure(text);
      if (context_.copies_names) name = context_.names.keep(name);
    };
    std::optional<Dwarf_Die> entry = function;
    for (size_t left = max_references; entry && left != 0; --left, entry = origin_of(*entry)) {
      found.origin = entry->addr;
      fill(found.linkage_name, *entry, DW_AT_linkage_name);
      fill(found.linkage_name, *entry, DW_AT_MIPS_linkage_name);
      fill(found.name, *entry, DW_AT_name);
      if (found.source.file.empty()) found.source.file = file_of(*entry, DW_AT_decl_file);
      if (found.source.line == 0) found.source.line = small_number_of(*entry, DW_AT_decl_line);
      if (found.column == 0) found.column = small_number_of(*entry, DW_AT_decl_column);
    }
    if (found.linkage_name.empty()) found.linkage_name = found.name;
    return found;
  }

  std::string_view file_of(Dwarf_Die& entry, unsigned attribute) const {
    const auto number = number_of(entry, attribute);
    return number ? context_.path_of(entry.cu, *number) : "";
  }

  const Context& context_;
  std::deque<SourceFunction>& functions_;
  std::vector<Claim> claims_;
  std::unordered_map<const void*, Declaration> declarations_;  // By their entries.
  std::unordered_map<const void*, Dwarf_Die> classes_;  // By the entries of members without a line.
  std::vector<std::pair<SourceFunction*, const void*>> without_line_;
};

UnitFunctions::UnitFunctions(Dwarf_Die& unit, const Context& context) {
  Reader reader(context, functions_);
  reader.walk(unit);
  reader.take_lines_from_classes();
  reader.mark_those_also_inlined();
  pieces_ = reader.pieces();
}

const SourceFunction* UnitFunctions::at(uint64_t address) const {
  const auto next = std::ranges::upper_bound(pieces_, address, {}, &Piece::start);
  return next != pieces_.begin() ? next[-1].function : nullptr;
}

}  // namespace iptng::symbols
