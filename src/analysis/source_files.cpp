#include "analysis/source_files.hpp"

#include "analysis/text.hpp"
#include "elf/elf_file.hpp"

namespace iptng::analysis {

std::optional<std::string> SourceFiles::text_of(const symbols::SourceLine& source) {
  const auto& [bytes, starts] = load(source.file);
  if (source.line == 0 || source.line >= starts.size()) return std::nullopt;
  std::string_view line(reinterpret_cast<const char*>(bytes.data()) + starts[source.line - 1],
                        starts[source.line] - starts[source.line - 1]);
  while (line.ends_with('\n') || line.ends_with('\r')) line.remove_suffix(1);

  std::string text;
  for (size_t tab = 0; (tab = line.find('\t')) != std::string_view::npos;) {
    text.append(printable(line.substr(0, tab))).push_back('\t');
    line.remove_prefix(tab + 1);
  }
  return text + printable(line);
}

const SourceFiles::Text& SourceFiles::load(std::string_view path) {
  if (const auto known = files_.find(path); known != files_.end()) return known->second;
  if (kept_size_ > max_kept_size) {
    files_.clear();
    kept_size_ = 0;
  }
  Text& text = files_[std::string(path)];
  if (!symfs_.empty()) text.bytes = elf::read_bytes(symfs_ + std::string(path), 0, max_file_size);
  if (text.bytes.empty()) text.bytes = elf::read_bytes(std::string(path), 0, max_file_size);
  for (uint32_t at = 0; at != text.bytes.size(); ++at) {
    if (at == 0 || text.bytes[at - 1] == '\n') text.starts.push_back(at);
  }
  text.starts.push_back(static_cast<uint32_t>(text.bytes.size()));
  kept_size_ += text.bytes.size() + text.starts.size() * sizeof(uint32_t);
  return text;
}

}  // namespace iptng::analysis
