#include "analysis/counts/code.hpp"

#include "analysis/counts/fingerprint.hpp"
#include "symbols/debug_file.hpp"

namespace iptng::analysis::counts {

Code::Code(const BinaryCounts& counts, const std::string& path,
           const recording::CodeFolders& folders)
    : counts_(&counts),
      has_bytes_(!counts.is_kernel && !path.empty()),
      shared_(std::make_shared<Shared>(
          path, symbols::Location{counts.is_kernel ? "" : path, counts.name, folders.symfs,
                                  folders.build_id_cache})) {}

symbols::FunctionMap& Code::functions() {
  Shared& shared = *shared_;
  std::call_once(shared.has_functions, [&] {
    if (counts_->is_kernel) {
      shared.kernel = read_kernel_symbols(counts_->name, shared.path);
      shared.functions.emplace(shared.kernel, nullptr);
    } else {
      shared.functions.emplace(shared.binary.symbols(), &shared.binary);
    }
  });
  return *shared.functions;
}

std::vector<symbols::FunctionMap::Span> Code::spans_that_ran() {
  std::vector<symbols::FunctionMap::Span> spans;
  for (auto block = counts_->blocks.begin(); block != counts_->blocks.end();) {
    const auto span = functions().at(block->first.first);
    if (span.entry) spans.push_back(span);
    block = std::max(block + 1, counts_->blocks.lower_bound({span.end}));
  }
  return spans;
}

std::map<uint64_t, std::vector<symbols::FunctionMap::Span>> Code::functions_that_ran() {
  std::map<uint64_t, std::vector<symbols::FunctionMap::Span>> all;
  for (const auto& span : spans_that_ran()) all[*span.entry].push_back(span);
  for (const symbols::Symbol& symbol : symbols().all()) {
    const auto span = functions().at(symbol.start);
    const auto function = span.entry ? all.find(*span.entry) : all.end();
    if (function == all.end()) continue;
    const auto is_same = [&](const auto& each) { return each.start == span.start; };
    if (std::ranges::none_of(function->second, is_same)) function->second.push_back(span);
  }
  for (auto& [entry, spans] : all) {
    std::ranges::sort(spans, {},
                      [](const auto& span) { return std::pair(span.is_cold_part, span.start); });
  }
  return all;
}

x86::Instruction Code::decode(uint64_t offset, pt_exec_mode mode) {
  constexpr uint64_t chunk_size = 64 << 10;
  const uint64_t inside = offset % chunk_size;
  if (chunk_start_ != offset - inside) {
    chunk_start_ = offset - inside;
    chunk_ = binary().bytes(*chunk_start_, chunk_size + pt_max_insn_size);
  }
  return inside < chunk_.size() ? x86::decode(std::span(chunk_).subspan(inside), mode)
                                : x86::Instruction{};
}

FoundCode::FoundCode(const Counts& counts, recording::CodeFolders folders, std::string recording)
    : folders_(std::move(folders)), recording_(std::move(recording)) {
  for (const auto& [id, binary] : counts.binaries) paths_.emplace_back(&binary, find(id, binary));
}

std::string FoundCode::find(const BinaryId& id, const BinaryCounts& binary) {
  if (id.content.size() < 2) return {};
  const std::string in_cache = fmt::format("{}/.build-id/{}/{}/elf", folders_.build_id_cache,
                                           id.content.substr(0, 2), id.content.substr(2));
  std::vector<std::string> paths = symbols::debuginfod_files(id.content, "executable");
  paths.insert(paths.begin(),
               {folders_.symfs + binary.name, folders_.symfs + binary.path, binary.path, in_cache});
  if (const recording::PackedCode packed(recording_); packed.exists()) {
    const std::vector<std::string> builds =
        binary.is_kernel ? std::vector{packed.path_of("kcore_dir/kallsyms"),
                                       packed.path_of(recording::PackedCode::kallsyms_file)}
                         : packed.builds_of(binary.name);
    paths.insert(paths.begin(), builds.begin(), builds.end());
  }
  std::string complaint;
  if (binary.name == "[vdso]") paths.push_back(copies_.own_vdso());
  for (const std::string& candidate : paths) {
    const std::string path = copies_.unpacked(candidate);
    const std::string content = identify_file(path);
    if (content == id.content) return path;
    if (content.empty() || !complaint.empty()) continue;
    complaint = fmt::format("{} has changed since it was counted: its id was {}, and is {}", path,
                            id.content, content);
  }
  if (complaint.empty())
    complaint = fmt::format("{} is not found (id {})", binary.name, id.content);
  complaints_.push_back(std::move(complaint));
  return {};
}

}  // namespace iptng::analysis::counts
