#include "iptng/script/line.hpp"

#include "x86/instruction.hpp"

namespace iptng::tools::script {
namespace {

std::string_view without_folder(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

std::string_view error_message(const Sample& sample) {
  const bool is_recorded = sample.record != nullptr && sample.record->message != nullptr;
  return is_recorded ? sample.record->message : iptng_stream_strerror(sample.state->error);
}

std::string source_line(const Place& place) {
  if (place.dso == nullptr) return {};
  uint64_t address = place.offset;
  if (symbols::Binary* const binary = place.dso->binary.get()) {
    if (const auto source = binary->line_at(place.offset)) {
      return fmt::format("{}:{}", without_folder(source->file), source->line);
    }
    if (const auto file = binary->file_at(place.offset)) {
      return *file == symbols::unknown_file ? "" : fmt::format("{}:0", without_folder(*file));
    }
    address = binary->address_of(place.offset).value_or(address);
  }
  return fmt::format("{}[{:x}]", without_folder(place.dso->name), address);
}

std::vector<uint8_t> instruction_of(const Line& line, Samples& samples) {
  if (!line.insn.empty()) return {line.insn.begin(), line.insn.end()};
  const Mapping mapping = samples.mapping(line.ip);
  if (mapping.dso == nullptr || !mapping.dso->binary) return {};

  symbols::Binary& binary = *mapping.dso->binary;
  const uint64_t offset = mapping.offset_of(line.ip);
  std::vector<uint8_t> bytes =
      binary.bytes(mapping.dso->is_kernel ? binary.offset_of(line.ip).value_or(offset) : offset,
                   pt_max_insn_size);
  bytes.resize(x86::decode(bytes, ptem_64bit).size);
  return bytes;
}

}  // namespace iptng::tools::script
