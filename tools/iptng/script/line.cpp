#include "iptng/script/line.hpp"

#include "analysis/text.hpp"
#include "x86/instruction.hpp"

namespace iptng::tools::script {

using analysis::without_folder;

std::string_view error_message(const replay::Sample& sample) {
  return sample.is_recorded ? sample.message : iptng_stream_strerror(sample.state->error);
}

std::string source_line(const analysis::Place& place, const Style& style) {
  if (place.dso == nullptr) return {};
  uint64_t address = place.dso->is_kernel ? place.address : place.offset;
  if (symbols::Binary* const binary = place.dso->binary.get()) {
    if (const auto source = binary->line_at(place.offset)) {
      return fmt::format("{}:{}",
                         style.has_full_paths ? source->file : without_folder(source->file),
                         source->line);
    }
    if (const auto file = binary->file_at(place.offset)) {
      return *file == symbols::unknown_file ? "" : fmt::format("{}:0", without_folder(*file));
    }
    address = binary->address_of(place.offset).value_or(address);
  }
  return fmt::format("{}[{:x}]", without_folder(place.dso->name), address);
}

uint64_t offset_or_address(const analysis::Place& place) {
  const bool is_file = place.dso != nullptr &&
                       place.dso->status != analysis::Dso::Status::no_file && !place.dso->is_kernel;
  return is_file ? place.offset : place.address;
}

std::span<const uint64_t> shown_frames(const Line& line, const Style& style,
                                       analysis::Locator& locator) {
  std::span<const uint64_t> frames = *line.callchain;
  if (!line.event->is_from_trace())
    frames = frames.first(std::min<size_t>(frames.size(), style.max_frames));
  if (style.last_frames.empty()) return frames;
  const auto last = std::ranges::find_if(frames, [&](uint64_t address) {
    const symbols::Symbol* const symbol = locator.perfs_symbol(locator.place(address));
    return symbol != nullptr && style.last_frames.contains(style.name_of(*symbol));
  });
  return {frames.begin(), last == frames.end() ? last : last + 1};
}

std::string misc_letters(const perf::Header& record) {
  using enum perf::RecordType;
  namespace bit = perf::misc_bit;
  constexpr std::array<std::string_view, 8> modes = {"", "K", "U", "KUH", "G", "KGg"};
  std::string letters(modes[static_cast<size_t>(record.cpu_mode())]);
  const auto add = [&](uint16_t mask, char letter) {
    if ((record.misc & mask) != 0) letters += letter;
  };
  if (record.type == mmap || record.type == mmap2) add(bit::mmap_data, 'M');
  if (record.type == comm) add(bit::comm_exec, 'E');
  if (record.type == context_switch || record.type == context_switch_cpu_wide) {
    add(bit::switch_out, 'S');
    add(bit::switch_out_preempt, 'p');
  }
  return letters;
}

std::span<const uint8_t> instruction_of(const Line& line, analysis::Locator& locator) {
  if (!line.insn.empty()) return line.insn;
  const auto region = locator.dsos().recording().code.at(line.view.space, line.ip);
  if (region.bytes == nullptr) return {};
  const ByteSpan bytes = region.from(line.ip);
  return bytes.first(x86::decode(bytes, ptem_64bit).size);
}

}  // namespace iptng::tools::script
