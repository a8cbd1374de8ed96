#include "analysis/calls/functions.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace iptng::analysis::calls {
namespace {

using symbols::Symbol;

constexpr std::string_view plt_suffix = "@plt";

Function::Role role_of(const Symbol& symbol) {
  using enum Function::Role;
  const std::string_view name = symbol.name();
  if (symbol.kind == Symbol::Kind::stub) return name.ends_with(plt_suffix) ? stub : lazy_stub;
  return role_by_name(name);
}

// Whether a place in it is the same in every process, and has a name that a disassembler knows.
bool has_offsets(const Dso* dso) {
  return dso != nullptr && dso->status != Dso::Status::no_file && !dso->is_listed &&
         (dso->name.starts_with('/') || dso->name.starts_with("[vdso"));
}

}  // namespace

Functions::Functions(std::vector<std::string> patterns, Inlined inlined, Origins origins)
    : patterns_(std::move(patterns)),
      inlined_(inlined),
      has_origins_(origins != Origins::none),
      inlining_(std::bind_front(&Functions::name_inlined, this),
                origins == Origins::of_lines
                    ? Inlining::NameOfLine(std::bind_front(&Functions::name_line, this))
                    : nullptr) {}

symbols::FunctionMap* Functions::map_of(Dsos& dsos, const Dso& dso) {
  const bool is_listed = dso.is_listed;
  if (!is_listed && !dso.binary) return nullptr;
  const symbols::SymbolTable& table = is_listed ? dsos.listed_symbols(dso) : dso.binary->symbols();

  const std::lock_guard lock(mutex_);
  auto& [owner, map] = maps_[&table];
  if (!map) {
    owner = owners_[dso.binary.get()] = &dso;
    map = std::make_unique<symbols::FunctionMap>(table, is_listed ? nullptr : dso.binary.get());
  }
  return map.get();
}

const Function* Functions::named(const Dso& dso, symbols::FunctionMap& map, const Symbol& symbol) {
  std::string name = map.name(symbol);
  const bool is_asked_for = std::ranges::any_of(
      patterns_, [&](const std::string& pattern) { return map.matches(symbol, pattern); });

  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = named_.try_emplace(&symbol);
  Function& function = known->second;
  if (!is_new) return &function;
  function = {.role = role_of(symbol), .has_symbol = true, .has_extent = true};
  if (name.ends_with(plt_suffix)) {
    const std::string target = name.substr(0, name.size() - plt_suffix.size());
    function.target = intern(target, matches(target));
  }
  function.name = intern(std::move(name), is_asked_for,
                         {.dso = &dso, .symbol = symbol.linkage_name, .entry = symbol.start});
  return &function;
}

const Function* Functions::nameless(const Place& entry, bool has_extent) {
  const Dso* const dso = entry.dso;
  const std::pair key(dso, has_offsets(dso) ? entry.offset : entry.address);
  const std::string name = has_offsets(dso)
                               ? symbols::name_by_place(dso->name, dso->binary.get(), entry.offset)
                               : fmt::format("{:#x}", entry.address);

  const std::lock_guard lock(mutex_);
  if (nameless_.size() >= max_nameless && !nameless_.contains(key)) return &unknown_code;
  const auto [known, is_new] = nameless_.try_emplace(key);
  if (is_new)
    known->second = {.name = intern(name, matches(name), {.dso = dso, .entry = key.second}),
                     .has_extent = has_extent};
  return &known->second;
}

bool is_meant_by(const symbols::SourceFunction& function, const std::string& name,
                 const std::string& pattern) {
  return function.linkage_name == pattern || symbols::matches(name, pattern) ||
         symbols::without_template_arguments(name) == pattern ||
         name + std::string(inlined_mark) == pattern;
}

Name Functions::name_inlined(symbols::Binary& binary, const symbols::SourceFunction& function) {
  std::string name = binary.name_of(function);
  const bool is_asked_for = inlined_ == Inlined::selectable &&
                            std::ranges::any_of(patterns_, [&](const std::string& each) {
                              return is_meant_by(function, name, each);
                            });
  const std::lock_guard lock(mutex_);
  return intern(std::move(name.append(inlined_mark)), is_asked_for,
                {Origin::Kind::inlined, owners_[&binary], function.linkage_name, 0,
                 function.declared.file, function.declared.line});
}

Name Functions::name_line(symbols::Binary& binary, const symbols::SourceLine& source) {
  const std::lock_guard lock(mutex_);
  return intern({}, false, {Origin::Kind::line, owners_[&binary], {}, 0, source.file, source.line});
}

Name Functions::intern(std::string name, bool is_asked_for, const Origin& origin) {
  if (!has_origins_) return intern(std::move(name), is_asked_for);
  const auto [known, is_new] = names_by_origin_.try_emplace(origin, std::move(name));
  if (is_new) origins_.emplace(&known->second, &known->first);
  return &known->second;
}

Origin Functions::origin_of(Name name) const {
  const auto found = origins_.find(name);
  return found != origins_.end() ? *found->second : Origin{};
}

bool Functions::matches(const std::string& name) const {
  return std::ranges::any_of(
      patterns_, [&](const std::string& pattern) { return symbols::matches(name, pattern); });
}

Name Functions::intern(std::string name, bool is_asked_for) {
  return &*(is_asked_for ? names_asked_for_ : names_).insert(std::move(name)).first;
}

bool Functions::is_asked_for(Name name) {
  const auto holds = [&](const std::unordered_set<std::string>& names) {
    const auto found = names.find(*name);
    return found != names.end() && &*found == name;
  };
  const std::lock_guard lock(mutex_);
  // Frames such as [syscall] are no functions, and have names from elsewhere.
  return holds(names_asked_for_) || (!holds(names_) && matches(*name));
}

bool Functions::has_name(const std::string& pattern) {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(names_asked_for_, [&](const std::string& name) {
    return symbols::matches(name, pattern) ||
           symbols::matches(name, pattern + std::string(inlined_mark));
  });
}

std::vector<Functions::Found> Functions::found() {
  const std::lock_guard lock(mutex_);
  std::vector<Found> all;
  for (const auto& [table, known] : maps_) {
    Found& found = all.emplace_back(Found{known.first, known.second.get()});
    for (const Symbol& symbol : table->all()) {
      if (named_.contains(&symbol)) found.symbols.push_back(&symbol);
    }
  }
  std::ranges::sort(all, {}, [](const Found& each) { return std::string_view(each.dso->name); });
  return all;
}

// The memos go by address if a name does.
Place FunctionFinder::place_of(uint64_t address) {
  Place place = locator_.place(address);
  if (!has_offsets(place.dso)) {
    place.is_named_by_address = true;
  }
  return place;
}

Inlining::Position FunctionFinder::position_at(uint64_t address, const Spot& spot) {
  Inlining* const inlining = functions_.inlining();
  if (inlining == nullptr || spot.function == nullptr || !spot.function->has_extent) return {};
  const Place place = place_of(address);
  if (!place.dso->binary) return {};
  return positions_.at(place, [&] {
    const auto span = functions_.map_of(locator_.dsos(), *place.dso)->at(place.offset);
    return inlining->at(*place.dso->binary, span, *spot.function, place.offset);
  });
}

const Function* FunctionFinder::callee_at(uint64_t address) {
  const Place place = place_of(address);
  return callees_.at(place, [&] { return functions_.nameless(place, false); });
}

Spot FunctionFinder::look_up(const Place& place) {
  const Dso* const dso = place.dso;
  if (dso == nullptr) return {.has_code = false, .is_mapped = locator_.dsos().recording().is_raw};
  symbols::Binary* const binary = dso->binary.get();
  Spot spot{.starts_program = binary != nullptr && binary->entry_point() == place.offset,
            .has_code = dso->status == Dso::Status::found};

  const auto [known, is_new] = maps_.try_emplace(dso);
  if (is_new) known->second = functions_.map_of(locator_.dsos(), *dso);
  symbols::FunctionMap* const map = known->second;
  if (map == nullptr) return spot;

  const uint64_t key = place.offset;
  const symbols::FunctionMap::Span span = map->at(key);
  spot.is_entry = span.entry == key;
  if (span.symbol != nullptr) {
    const Function*& named = named_.at(span.symbol, dso);
    if (named == nullptr) named = functions_.named(*dso, *map, *span.symbol);
    spot.function = named;
  } else if (span.entry) {
    const Place entry{place.dso, place.address - (key - *span.entry), *span.entry,
                      place.is_named_by_address};
    spot.function = nameless_.at(entry, [&] { return functions_.nameless(entry, true); });
  }
  return spot;
}

}  // namespace iptng::analysis::calls
