#include "api/reader.hpp"

#include <bit>

namespace iptng::api {

namespace {

std::string text_of(const char* path) { return path != nullptr ? path : ""; }

}  // namespace

Reader::Reader(PerfInput input, const iptng_perf_options& options)
    : recording(std::move(input),
                CodeFolders::with_defaults(text_of(options.symfs), text_of(options.buildid_dir))),
      decoding_(replay::Decoding::of(options.period_type, options.period, options.flags)),
      skips_branches_((options.flags & iptng_perf_skip_branches) != 0) {
  describe();
}

void Reader::describe() {
  const auto& contents = recording.contents;
  const Settings& settings = recording.settings;
  info.properties = settings.properties | contents.properties;
  if (decoding_.is_timeless) info.properties &= ~uint32_t{iptng_perf_is_timed};
  info.mode = settings.mode;
  info.switch_mode = static_cast<uint32_t>(settings.switch_mode);
  info.mtc_period = settings.mtc_period;
  info.tsc_ctc_ratio_n = settings.tsc_ctc_ratio_n;
  info.tsc_ctc_ratio_d = settings.tsc_ctc_ratio_d;
  info.max_non_turbo_ratio = settings.max_non_turbo_ratio;
  info.event_count = static_cast<uint32_t>(contents.events.all().size());
  info.queue_count = static_cast<uint32_t>(recording.queues().size());
  info.binary_count = static_cast<uint32_t>(recording.binaries.size());
  info.trace_size = recording.trace_size();
  info.period = replay::stream_params(recording, decoding_).period;
  info.pt_event = settings.event;
  info.cpuid = contents.features.cpuid.c_str();
  info.filter = settings.filter_text.c_str();
  info.kallsyms = recording.binaries.kallsyms().c_str();
  info.kallsyms_shift = recording.binaries.kallsyms_shift();
  for (const std::string& note : contents.damage.notes()) damage_texts_.push_back(note.c_str());
  damage_texts_.push_back(nullptr);
  info.damage = damage_texts_.data();
}

const iptng_perf_sample* Reader::next() {
  if (unread_.empty()) {
    last_ = nullptr;
    if (!cursor_) cursor_.emplace(recording, request(), every_kind, skips_branches_);
    unread_ = cursor_->read();
    if (unread_.empty()) return nullptr;
  }
  last_ = unread_.front();
  unread_ = unread_.subspan(1);
  return last_;
}

const Mapping* Reader::find_mapping(uint64_t address) const {
  return last_ != nullptr ? cursor_->find_mapping(*last_, address) : nullptr;
}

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

  AddressRanges ranges;
  size_t count = 0;
  for (const Filter& filter : settings.filters) {
    const auto start = filter.size != 0 ? address_of(filter, queue) : std::nullopt;
    if (!start || count == ranges.bounds.size()) continue;
    ranges.kinds |= (filter.enables ? AddressRanges::trace : AddressRanges::stop) << 4 * count;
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

}  // namespace iptng::api
