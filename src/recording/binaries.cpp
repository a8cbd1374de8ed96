#include "recording/binaries.hpp"

#include "perf/failure.hpp"

namespace iptng::recording {

Binaries::Binaries(const Features& features, CodeFolders folders, RecordingFile recording)
    : features_(features), folders_(std::move(folders)), recording_(std::move(recording)) {
  kernel_.build_id = features.build_id_of(kernel_name);
  for (const perf::BpfFunction& function : features.bpf.functions) {
    bpf_by_program_.emplace(function.program, &function);
  }
}

Binary& Binaries::intern(Binary::Kind kind, std::string_view name, std::string build_id,
                         uint64_t address) {
  if (build_id.empty()) build_id = features_.build_id_of(name);
  std::tuple identity(kind, std::string(name), std::move(build_id), address);
  if (const auto known = by_identity_.find(identity); known != by_identity_.end()) {
    return *known->second;
  }
  max_binaries.check(binaries_.size() + 1);
  max_name_bytes.check(name_bytes_ += name.size());

  Binary& binary = binaries_.emplace_back();
  const auto& kept = by_identity_.emplace(std::move(identity), &binary).first->first;
  binary.kind = kind;
  binary.name = std::get<1>(kept).c_str();
  binary.build_id = std::get<2>(kept).c_str();
  binary.path = binary.found_build_id = binary.origin = binary.doubt = "";
  binary.index = static_cast<uint32_t>(binaries_.size() - 1);
  binary.status = binary.has_file() ? iptng_perf_missing : iptng_perf_anonymous;
  binary.is_looked_up = !binary.has_file();
  binary.is_kernel = kind >= Binary::Kind::kernel;
  return binary;
}

void Binaries::note_mapping(const iptng_perf_mapping& mapping) {
  if (mapping.binary == nullptr || is_finished_) return;
  Binary& binary = binaries_[mapping.binary->index];
  if (binary.mappings++ != 0) return;
  binary.address = mapping.start;
  binary.size = mapping.end - mapping.start;
}

void Binaries::describe_kernel(std::string_view symbol, uint64_t address, std::string build_id) {
  if (std::exchange(is_kernel_described_, true)) return;
  kernel_.anchor = symbol;
  kernel_.anchor_address = address;
  if (!build_id.empty()) kernel_.build_id = std::move(build_id);
}

void Binaries::note_bpf_program(uint32_t id,
                                const std::function<const iptng_perf_mapping*(uint64_t)>& find) {
  const auto [first, last] = bpf_by_program_.equal_range(id);
  for (auto entry = first; entry != last; ++entry) {
    const perf::BpfFunction& function = *entry->second;
    const iptng_perf_mapping* const mapping = find(function.address);
    if (mapping == nullptr) continue;
    Binary& binary = binaries_[mapping->binary->index];
    if (binary.kind == Binary::Kind::bpf && binary.address == function.address &&
        binary.size == function.size) {
      binary.bpf_offset = function.offset;
    }
  }
  bpf_by_program_.erase(first, last);  // An id is loaded once.
}

void Binaries::finish() {
  is_finished_ = true;
  // A program that no record has announced by its id is known by its place, if that is its own.
  std::multimap<std::pair<uint64_t, uint64_t>, uint64_t> unclaimed;
  for (const auto& [id, function] : bpf_by_program_) {
    unclaimed.emplace(std::pair(function->address, function->size), function->offset);
  }
  for (Binary& binary : binaries_) {
    const std::pair place(binary.address, binary.size);
    if (binary.kind == Binary::Kind::bpf && !binary.bpf_offset && unclaimed.count(place) == 1) {
      binary.bpf_offset = unclaimed.find(place)->second;
    }
    if (recording_.has_kernel_trace && binary.is_kernel != 0 && !binary.is_one_function()) {
      kernel_.parts.push_back(
          {binary.kind == Binary::Kind::module ? binary.name : "", {binary.address, binary.size}});
    }
  }
  bpf_code_ = copies_.of(features_.bpf.code);
  kernel_files_ = KernelFiles::find(kernel_, folders_, recording_.folder, copies_);
  kcore_facts_ = examine_file(kcore());

  // At the limit on binaries, only the code that records announce is found.
  if (!kcore().empty() && size() < max_binaries.most) kernel_in_kcore_ = &kernel();
}

const Binary& Binaries::look_up(size_t index) const {
  Binary& binary = binaries_[index];
  if (binary.is_looked_up) return binary;
  const std::lock_guard lock(searching_);
  if (binary.is_looked_up) return binary;
  search(binary);
  binary.path = binary.path_text.c_str();
  binary.found_build_id = binary.found_build_id_text.c_str();
  binary.origin = binary.origin_text.c_str();
  binary.is_looked_up = true;
  return binary;
}

std::string Binaries::symbol_list_of(const Binary& binary) const {
  const bool is_stale = binary.kind == Binary::Kind::module && kallsyms_shift() != 0;
  return binary.has_own_symbols() || binary.is_one_function() || is_stale ? "" : kallsyms();
}

std::string Binaries::perf_map_of(int32_t pid) const {
  return packed_.exists() ? packed_.path_of(PackedCode::perf_map_file(pid))
                          : "/tmp/perf-" + std::to_string(pid) + ".map";
}

std::optional<uint64_t> Binaries::find_kernel_symbol(std::string_view name) const {
  if (const auto address = find_listed_symbol(kallsyms(), name)) return *address + kallsyms_shift();
  for (const Binary& binary : binaries_) {
    if (binary.kind != Binary::Kind::kernel || !look_up(binary.index).is_found()) continue;
    const auto address = find_elf_symbol(binary.path_text, name);
    if (address) return *address + kernel_.shift_of(binary.path_text, find_elf_symbol).value_or(0);
  }
  return std::nullopt;
}

}  // namespace iptng::recording
