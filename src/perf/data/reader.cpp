#include "perf/data/reader.hpp"

#include <bit>

namespace iptng::perf {

iptng_perf_buffer Reader::describe_buffer(uint32_t queue, uint64_t index) const {
  const Buffer buffer = queues().buffer(queues().all()[queue], index);
  iptng_perf_buffer result{};
  result.size = buffer.size;
  result.pid = -1;
  result.tid = buffer.tid;
  result.cpu = buffer.cpu;
  result.consecutive = buffer.consecutive;
  result.data_offset = recording.contents.bytes.is_copy(buffer.position) ? 0 : buffer.position;
  result.offset = buffer.offset;
  result.reference = buffer.reference;
  result.buffer_nr = buffer.number;
  result.use_offset = buffer.use_begin;
  result.use_size = buffer.use_end - buffer.use_begin;
  return result;
}

iptng_perf_buffer Reader::load_buffer(uint32_t queue, uint64_t index) {
  const Buffer buffer = queues().buffer(queues().all()[queue], index);
  const MappedBytes& mapped = loaded_[queue] =
      recording.contents.bytes.map(buffer.position, buffer.size);
  iptng_perf_buffer result = describe_buffer(queue, index);
  result.data = mapped.bytes.data();
  result.use_data = result.data + result.use_offset;
  result.mmap_addr = mapped.pages.get();
  result.mmap_size = mapped.pages_size;
  return result;
}

std::span<uint8_t> Reader::load_stretch(uint32_t queue, uint64_t index) {
  return (loaded_[queue] = queues().map(queues().stretch(queues().all()[queue], index))).bytes;
}

void Reader::configure(uint32_t queue, pt_config& config) {
  const Settings& settings = recording.settings;
  config.cpu = settings.cpu;
  if (pt_cpu_errata(&config.errata, &config.cpu) < 0) config.errata = {};
  config.cpuid_0x15_eax = settings.tsc_ctc_ratio_d;
  config.cpuid_0x15_ebx = settings.tsc_ctc_ratio_n;
  config.mtc_freq = static_cast<uint8_t>(settings.mtc_period);
  config.nom_freq = static_cast<uint8_t>(settings.max_non_turbo_ratio);

  constexpr uint64_t trace_range = 1;
  constexpr uint64_t stop_range = 2;
  struct {
    uint64_t kinds = 0;
    std::array<std::array<uint64_t, 2>, 8> bounds{};
  } ranges;
  size_t count = 0;
  for (const Filter& filter : settings.filters) {
    const auto start = filter.size != 0 ? address_of(filter, queue) : std::nullopt;
    if (!start || count == ranges.bounds.size()) continue;
    ranges.kinds |= (filter.enables ? trace_range : stop_range) << 4 * count;
    ranges.bounds[count++] = {*start, *start + filter.size - 1};
  }
  config.addr_filter = std::bit_cast<pt_conf_addr_filter>(ranges);
}

// In the first process of the queue that maps some of its range.
std::optional<uint64_t> Reader::address_of(const Filter& filter, uint32_t queue) {
  if (filter.path.empty()) return filter.start;
  for (const size_t space : spaces().of_queue(queue)) {
    for (const Mapping& mapping : spaces().mappings_of(space)) {
      const bool overlaps = filter.start < mapping.offset + (mapping.end - mapping.start) &&
                            mapping.offset < filter.start + filter.size;
      if (overlaps && mapping.binary->name == filter.path) {
        return mapping.start + (filter.start - mapping.offset);
      }
    }
  }
  return std::nullopt;
}

void Reader::fill_image(uint32_t queue, pt_image* image) {
  spaces().add_code(0, image, nullptr);
  for (const size_t space : spaces().of_queue(queue)) spaces().add_code(space, image, nullptr);
}

}  // namespace iptng::perf
