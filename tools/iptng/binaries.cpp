#include "iptng/binaries.hpp"

#include <fmt/core.h>

#include <cstdlib>

namespace iptng::tools {

std::string build_id_cache(const InputSettings& input) {
  if (!input.build_id_dir.empty()) return input.build_id_dir;
  if (!input.symfs.empty()) return input.symfs + "/.debug";
  const char* const home = std::getenv("HOME");
  return home == nullptr ? "" : std::string(home) + "/.debug";
}

Dso::Status status_of(const iptng_perf_binary& binary) {
  switch (binary.status) {
    case iptng_perf_found: return Dso::Status::found;
    case iptng_perf_changed: return Dso::Status::changed;
    case iptng_perf_anonymous: return Dso::Status::no_file;
    default: return Dso::Status::missing;
  }
}

Binaries::Binaries(const InputSettings& input)
    : symfs_(input.symfs), build_id_cache_(build_id_cache(input)) {}

Dso& Binaries::get(const std::string& name, const std::string& path, Dso::Status status) {
  const auto [entry, is_new] = dsos_.try_emplace({name, path, status});
  Dso& dso = entry->second;
  if (!is_new) return dso;
  dso.name = name;
  dso.status = status;
  if (status == Dso::Status::found) {
    dso.binary =
        std::make_unique<symbols::Binary>(symbols::Location{path, name, symfs_, build_id_cache_});
  }
  return dso;
}

Dso& Binaries::get(const iptng_perf_binary& binary, int32_t pid) {
  const Dso::Status status = status_of(binary);
  const bool has_map = status == Dso::Status::no_file && !binary.is_kernel && pid >= 0;
  const std::string name = has_map ? fmt::format("/tmp/perf-{}.map", pid) : binary.name;
  Dso& dso = get(name, status == Dso::Status::found ? binary.path : "", status);
  dso.is_kernel = binary.is_kernel != 0;
  if (has_map) dso.symbol_list = name;
  if (dso.is_kernel) dso.symbol_list = kallsyms_;
  return dso;
}

const symbols::SymbolTable& Binaries::listed_symbols(const Dso& dso) {
  const auto [entry, is_new] = lists_.try_emplace(dso.symbol_list);
  if (is_new) {
    entry->second = dso.is_kernel ? symbols::read_kallsyms(dso.symbol_list)
                                  : symbols::read_perf_map(dso.symbol_list);
  }
  return entry->second;
}

Place Binaries::place(const Mapping& mapping, uint64_t address) {
  if (mapping.dso == nullptr) return {};
  Dso& dso = *mapping.dso;
  Place place{.dso = &dso, .offset = mapping.offset_of(address)};
  const bool by_address = !dso.symbol_list.empty();
  const uint64_t key = by_address ? address : place.offset;
  if (by_address) {
    place.symbol = listed_symbols(dso).find(key);
  } else if (dso.binary) {
    place.symbol = dso.binary->perf_symbols().find(key);
  }
  if (place.symbol != nullptr) place.symbol_offset = key - place.symbol->start;
  return place;
}

}  // namespace iptng::tools
