#include "analysis/dsos.hpp"

#include <fmt/core.h>

namespace iptng::analysis {

Dso::Status status_of(const recording::Binary& binary) {
  switch (binary.status) {
    case iptng_perf_found: return Dso::Status::found;
    case iptng_perf_changed: return Dso::Status::changed;
    case iptng_perf_anonymous: return Dso::Status::no_file;
    default: return Dso::Status::missing;
  }
}

// The kernel and its modules are called by a path or in brackets, and all else is one function.
symbols::SymbolTable read_kernel_symbols(const std::string& name, const std::string& list) {
  if (!list.empty() || name.starts_with('/') || name.starts_with('['))
    return symbols::read_kallsyms(list);
  const auto names = std::make_shared<symbols::Names>();
  return {{symbols::Symbol{.size = UINT32_MAX, .linkage_name = names->keep(name)}}, names};
}

Dso& Dsos::of(const recording::Mapping& mapping, int32_t pid) {
  const recording::Binary& binary = recording_.binaries.look_up(mapping);
  const Dso::Status status = status_of(binary);
  const bool has_map = status == Dso::Status::no_file && !binary.is_kernel && pid >= 0;
  const std::string name = has_map ? fmt::format("/tmp/perf-{}.map", pid) : binary.name;
  const std::string path = binary.is_found() ? binary.path : "";

  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = dsos_.try_emplace({name, path, status});
  Dso& dso = entry->second;
  if (!is_new) return dso;
  dso.name = name;
  dso.status = status;
  dso.is_kernel = binary.is_kernel != 0;
  dso.is_listed = has_map || !binary.has_own_symbols();
  dso.symbol_list =
      has_map ? recording_.binaries.perf_map_of(pid) : recording_.binaries.symbol_list_of(binary);
  if (binary.is_found() && !dso.is_listed) {
    dso.binary = std::make_unique<symbols::Binary>(
        symbols::Location{path, name, folders_.symfs, folders_.build_id_cache});
  }
  return dso;
}

const symbols::SymbolTable& Dsos::listed_symbols(const Dso& dso) {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] =
      lists_.try_emplace({dso.symbol_list, dso.symbol_list.empty() ? dso.name : ""});
  if (is_new) {
    entry->second = dso.is_kernel ? read_kernel_symbols(dso.name, dso.symbol_list)
                                  : symbols::read_perf_map(dso.symbol_list);
  }
  return entry->second;
}

void Locator::change_view(const recording::View& view) {
  if (view_.thread == nullptr || view.space != view_.space ||
      view.thread->pid != view_.thread->pid) {
    recent_ = {};
  }
  view_ = view;
}

const Locator::Known& Locator::find(uint64_t address) {
  auto* known =
      std::ranges::find_if(recent_, [&](const Known& each) { return each.contains(address); });
  if (known == recent_.end()) {
    static constexpr Known nothing;
    const recording::Recording& recording = dsos_.recording();
    const recording::Mapping* const mapping = recording.timeline.find(view_.space, address);
    if (mapping == nullptr) return nothing;

    files_.resize(recording.binaries.size());
    Dso*& file = files_[mapping->binary->index];
    if (file == nullptr || file->status == Dso::Status::no_file) {
      file = &dsos_.of(*mapping, view_.thread->pid);
    }
    const bool is_in_map = file->is_listed && !file->is_kernel;
    const auto [start, end, bias] = recording.code.placement(*mapping, address);
    *--known = {start, end - start, is_in_map ? 0 : bias, file, is_in_map};
  }
  std::rotate(recent_.begin(), known, known + 1);
  return recent_[0];
}

const symbols::Symbol* Locator::perfs_symbol(const Place& place) {
  if (place.dso == nullptr) return nullptr;
  if (place.dso->is_listed) return dsos_.listed_symbols(*place.dso).find(place.offset);
  return place.dso->binary ? place.dso->binary->perf_symbols().find(place.offset) : nullptr;
}

}  // namespace iptng::analysis
