// The perf.data reader: a recording and a binary, both arbitrary, through all of its calls.
#include "support/perf_data.hpp"

#include <utility>

#include "execution.hpp"
#include "folder.hpp"

namespace iptng::fuzz {
namespace {

struct Settings {
  uint8_t flags;
  uint8_t period_type;
  uint8_t as_directory;
  uint8_t period;
};

// A sanitizer sees whether it can be read.
void read_text(const char* text) {
  require(text != nullptr && std::strlen(text) != SIZE_MAX, "no text is null");
}

void check_mapping(const iptng_perf_mapping& mapping) {
  require(mapping.start < mapping.end, "no mapping is empty");
  const iptng_perf_binary& binary = *mapping.binary;
  for (const char* text : {binary.name, binary.path, binary.build_id, binary.found_build_id}) {
    read_text(text);
  }
}

void check_samples(iptng_perf* perf) {
  const iptng_perf_info& info = *iptng_perf_get_info(perf);
  while (const iptng_perf_sample* sample = iptng_perf_next(perf)) {
    read_text(sample->comm);
    if (sample->message != nullptr) read_text(sample->message);
    if (sample->kind == iptng_perf_event_sample) {
      read_text(sample->event->name);
      std::ignore = std::vector(sample->callchain, sample->callchain + sample->callchain_size);
    }
    require((sample->state != nullptr) == (sample->kind == iptng_perf_state), "a state has one");
    require(sample->queue < int64_t{info.queue_count}, "a sample's queue exists");
    const uint64_t ip = sample->state != nullptr ? sample->state->from_ip : sample->ip;
    if (const iptng_perf_mapping* mapping = iptng_perf_find_mapping(perf, ip)) {
      require(mapping->start <= ip && ip < mapping->end, "a mapping holds its address");
      check_mapping(*mapping);
    }
  }
  require(iptng_perf_progress(perf) <= info.trace_size, "progress stays within the trace");
}

// Returns the size of its trace.
uint64_t check_queue(iptng_perf* perf, uint32_t queue) {
  Bytes from_buffers;
  iptng_perf_buffer buffer;
  for (uint64_t i = 0; iptng_perf_load_buffer(perf, queue, i, &buffer, sizeof buffer) == 0; ++i) {
    require(buffer.use_offset + buffer.use_size <= buffer.size, "the part in use is a part");
    from_buffers.insert(from_buffers.end(), buffer.use_data, buffer.use_data + buffer.use_size);
  }

  Bytes from_stretches;
  pt_config config;
  pt_config_init(&config);
  for (uint64_t i = 0; iptng_perf_load_stretch(perf, queue, i, &config) == 0; ++i) {
    Bytes copy(static_cast<size_t>(config.end - config.begin) + 1);
    const int64_t size = iptng_perf_read_stretch(perf, queue, i, 0, copy.data(), copy.size());
    require(size >= 0 && std::equal(config.begin, config.end, copy.begin(), copy.begin() + size),
            "a stretch is the same read or mapped");
    from_stretches.insert(from_stretches.end(), config.begin, config.end);
  }
  require(from_buffers == from_stretches, "the stretches are the buffers, joined");
  require(from_buffers.size() == iptng_perf_get_queue(perf, queue)->trace_size,
          "a queue has the size of its trace");

  iptng_perf_turn turn{};
  for (uint64_t i = 0, last = 0; iptng_perf_read_turns(perf, queue, i, &turn, 1) == 1; ++i) {
    require(turn.tsc >= std::exchange(last, turn.tsc), "turns ascend");
    require(iptng_perf_get_space(perf, static_cast<uint32_t>(turn.space)) != nullptr,
            "a turn's space exists");
  }
  iptng_perf_get_image(perf, queue, ImageHandle(pt_image_alloc(nullptr), pt_image_free).get());
  return from_buffers.size();
}

void check_spaces(iptng_perf* perf) {
  const ImageHandle image(pt_image_alloc(nullptr), pt_image_free);
  for (uint32_t i = 0; const iptng_perf_space* space = iptng_perf_get_space(perf, i); ++i) {
    read_text(space->comm);
    uint64_t end = 0;
    for (const iptng_perf_mapping& mapping : std::span(space->mappings, space->mapping_count)) {
      require(mapping.start >= std::exchange(end, mapping.end), "mappings ascend");
      check_mapping(mapping);
    }
    iptng_perf_add_space(perf, i, image.get(), nullptr);
  }
}

// The records as they are, in one zstd block that is not compressed and so open to mutation.
void wrap_in_zstd(PerfData& data) {
  const Blob records = std::exchange(data.records, {});
  Blob frame = Blob{}.bytes(hex("28b52ffd 00 20")).put(static_cast<uint32_t>(records.size() << 3));
  frame.pop_back();
  data.record(81, frame.bytes(records)).features[27].put(0, 1, 1, 1, 1 << 16);
}

// Each bit of `traits` adds something that a recording can have.
PerfData recording(const Program& program, std::mt19937& random, unsigned traits) {
  const auto path = [&] { return record(program, random, 30, Manner::for_perf).trace.bytes(); };
  PerfData data;
  data.comm({}, "main").mmap({}, Program::base, "/binary", 0x1000, 0x400).start({1});
  if (has_bit(traits, 0)) data.fork({2, 8}, 7).switch_out_to({3}, 8).switch_in({4, 8}).exit({9, 8});
  if (has_bit(traits, 1)) {
    data.kernel_mmap(~uint64_t{0xffff}, "[kernel.kallsyms]_text").mmap({}, 0x1000, "[vdso]");
    data.kernel_mmap(~uint64_t{0xfff}, "/module.ko").build_id("/binary", hex("abcdef"));
    data.filter = "filter 0x400/0x10@/binary";
  }
  if (has_bit(traits, 2)) {
    data.add_event(0, 0, PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_AUX);
    const Blob trace = Blob{}.padded(path());
    data.sample({5}, 2, Blob{}.words({1, Program::base, trace.size()}).bytes(trace));
  }
  if (has_bit(traits, 3)) wrap_in_zstd(data);
  if (has_bit(traits, 4)) data.timeless();

  const bool per_cpu = has_bit(traits, 5);
  data.set(PerfData::per_cpu, per_cpu).set(PerfData::switch_mode, per_cpu ? 3 : 0);
  data.set(PerfData::snapshot, has_bit(traits, 6));
  const Bytes first = path();
  const Place place = per_cpu ? on_cpu(0) : Place{};
  data.trace(first, place).trace(Blob{}.bytes(first).bytes(path()), place);
  if (has_bit(traits, 7)) data.lose_trace({6}, first.size()).trace(path(), {1, 8, per_cpu - 1});
  return data.record(68, {});
}

}  // namespace

std::vector<Bytes> seeds() {
  std::mt19937 random(1);
  const Program program(random, 20);
  const Bytes binary = ElfImage{program.bytes, hex("abcdef")}.bytes();
  std::vector<Bytes> seeds;
  for (uint8_t i = 0; i < 60; ++i) {
    const auto features = static_cast<unsigned>(random());
    const PerfData data = recording(program, random, features & static_cast<unsigned>(random()));
    const Settings settings{0, i, i % 8 == 0, 5};
    seeds.push_back(join({bytes_of(settings), i % 3 == 0 ? data.pipe() : data.file(), binary}));
  }

  // One of each kind of record and feature, for mutations to fill in.
  for (uint32_t type = 1; type < 84; type = type == 21 ? 64 : type + 1) {
    PerfData data = recording(program, random, 0);
    data.record({2}, type, Blob{}.words({pair(7, 7), 1, 1, 1, 0, 0, 0, 0}).name("/binary"));
    data.features[type % 32].words({pair(1, 8), 1, 8, 1});
    seeds.push_back(join({{}, data.file()}));
  }
  return seeds;
}

void check(Input input) {
  const auto settings = input.value<Settings>();
  const std::string file = put_file("data", input.part());
  put_file("binary", input.part());
  put_file("data.0", input.part());

  const iptng_perf_options options{
      sizeof options,  folder().c_str(),          nullptr,
      settings.period, settings.period_type % 4U, settings.flags % 32U};
  std::array<char, 200> message{};
  const std::string& path = has_bit(settings.as_directory, 0) ? folder() : file;
  const Perf perf(iptng_perf_open(path.c_str(), &options, message.data(), message.size()),
                  iptng_perf_close);
  if (!perf) return require(message[0] != '\0', "a refusal has a cause");

  const iptng_perf_info& info = *iptng_perf_get_info(perf.get());
  for (const char* text : {info.cpuid, info.filter, info.kallsyms}) read_text(text);
  for (const char* const* damage = info.damage; *damage != nullptr; ++damage) read_text(*damage);

  uint64_t trace_size = 0;
  for (uint32_t queue = 0; queue < info.queue_count; ++queue) {
    trace_size += check_queue(perf.get(), queue);
  }
  require(trace_size == info.trace_size, "the queues hold all the trace");
  check_spaces(perf.get());
  check_samples(perf.get());
}

}  // namespace iptng::fuzz
