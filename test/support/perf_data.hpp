// Writes perf.data files for tests, and lists what the reader makes of them.
#pragma once

#include <elf.h>
#include <fmt/format.h>
#include <iptng/perf-data.h>

#include <map>
#include <memory>

#include "support/blob.hpp"
#include "support/perf_records.hpp"
#include "support/trace.hpp"

namespace iptng::test {

// What a record's trailer says.
struct At {
  uint64_t time = 0;
  uint32_t pid = 7;
  uint32_t tid = pid;
  uint32_t cpu = 0;
};

// What an AUXTRACE record says.
struct Place {
  uint32_t idx = 0;
  int32_t tid = 7;
  int32_t cpu = -1;
};
inline Place on_cpu(int32_t cpu) { return {static_cast<uint32_t>(cpu), -1, cpu}; }

// A TSC tick is a nanosecond. Event n has the id n + 1, and the first is Intel PT.
class PerfData {
 public:
  static constexpr uint64_t trailer_fields =
      PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
  static constexpr uint64_t tsc_bit = 0x400;

  // The words of AUXTRACE_INFO that tests change.
  enum Word { shift = 1, mult = 2, zero = 3, switch_mode = 7, snapshot = 8, per_cpu = 9 };

  PerfData() { add_event(8, tsc_bit | 3 << 14); }

  perf_event_attr& add_event(uint32_t type, uint64_t config, uint64_t more_fields = 0) {
    perf_event_attr& event = events.emplace_back();
    event.type = type;
    event.size = sizeof event;
    event.config = config;
    event.sample_type = trailer_fields | more_fields;
    event.sample_id_all = 1;
    return event;
  }
  PerfData& set(Word word, uint64_t value) {
    info[word] = value;
    return *this;
  }
  PerfData& timeless() {
    events[0].config &= ~tsc_bit;
    return *this;
  }

  PerfData& record(uint32_t type, const Bytes& body, uint16_t misc = 0) {
    records.put(type, misc, static_cast<uint16_t>(body.size() + 8)).bytes(body);
    return *this;
  }
  PerfData& record(At at, uint32_t type, Blob body, uint16_t misc = 0) {
    return record(type, body.words({pair(at.pid, at.tid), at.time, at.cpu, 1}), misc);
  }
  PerfData& mmap(At at, uint64_t address, const std::string& file, uint64_t size = 0x1000,
                 uint64_t offset = 0, uint16_t misc = PERF_RECORD_MISC_USER) {
    return record(at, PERF_RECORD_MMAP,
                  Blob{}.put(at.pid, at.tid, address, size, offset).name(file), misc);
  }
  PerfData& kernel_mmap(uint64_t address, const std::string& name, uint64_t offset = 0) {
    return mmap({0, ~0U, 0}, address, name, 0x1000, offset, PERF_RECORD_MISC_KERNEL);
  }
  PerfData& comm(At at, const std::string& name) {
    return record(at, PERF_RECORD_COMM, Blob{}.put(at.pid, at.tid).name(name));
  }
  PerfData& fork(At child, uint32_t parent, uint16_t misc = 0) {
    return record(child, PERF_RECORD_FORK,
                  Blob{}.put(child.pid, parent, child.tid, parent, child.time), misc);
  }
  PerfData& exit(At at) {
    return record(at, PERF_RECORD_EXIT, Blob{}.put(at.pid, at.pid, at.tid, at.tid, at.time));
  }
  PerfData& start(At at) {
    return record(at, PERF_RECORD_ITRACE_START, Blob{}.put(at.pid, at.tid));
  }
  PerfData& switch_in(At at) { return record(at, PERF_RECORD_SWITCH, {}); }
  PerfData& switch_out_to(At at, uint32_t next) {
    return record(at, PERF_RECORD_SWITCH_CPU_WIDE, Blob{}.put(next, next),
                  PERF_RECORD_MISC_SWITCH_OUT);
  }
  PerfData& lose_trace(At at, uint64_t offset) {
    return record(at, PERF_RECORD_AUX, Blob{}.words({0, offset, PERF_AUX_FLAG_TRUNCATED}));
  }

  // For an event with no fields between those of the trailer.
  PerfData& sample(At at, uint64_t id, const Bytes& rest) {
    return record(PERF_RECORD_SAMPLE,
                  Blob{}.words({id, pair(at.pid, at.tid), at.time, at.cpu}).bytes(rest));
  }

  PerfData& trace(const Bytes& bytes, Place place = {}, uint64_t reference = 1'000'000) {
    const Blob payload = Blob{}.padded(bytes);
    trace_positions.push_back(records.size());
    uint64_t& offset = offsets_[place.idx];
    record(71, Blob{}.words({payload.size(), offset, reference}).put(place, 0));
    offset += bytes.size();
    records.bytes(payload);
    return *this;
  }
  PerfData& trace(const Trace& packets, Place place = {}) { return trace(packets.bytes(), place); }

  PerfData& build_id(const std::string& name, Bytes id, uint16_t misc = PERF_RECORD_MISC_USER) {
    id.resize(24);
    const Blob body = Blob{}.put(-1).bytes(id).name(name);
    features[2].put(0, misc, static_cast<uint16_t>(body.size() + 8)).bytes(body);
    return *this;
  }

  uint64_t trace_size(uint32_t idx) { return offsets_[idx]; }

  [[nodiscard]] uint64_t records_offset() const {
    return 104 + events.size() * (sizeof(perf_event_attr) + 24) + settings().size();
  }

  [[nodiscard]] Blob file() const {
    std::map<unsigned, Blob> all = features;
    all[18].put(trace_positions.size());
    for (const uint64_t at : trace_positions) all[18].words({records_offset() + at, 48});

    constexpr uint64_t entry = sizeof(perf_event_attr) + 16;
    const uint64_t count = events.size();
    const Blob data = settings().bytes(records);
    uint64_t present = 0;
    for (const auto& [bit, content] : all) present |= uint64_t{1} << bit;
    Blob out = magic().words({104, entry, 104 + 8 * count, entry * count, 104 + (8 + entry) * count,
                              data.size(), 0, 0, present, 0, 0, 0});
    for (uint64_t n = 0; n < count; ++n) out.put(n + 1);
    for (uint64_t n = 0; n < count; ++n) out.put(events[n]).words({104 + 8 * n, 8});
    uint64_t position = out.bytes(data).size() + 16 * all.size();
    for (const auto& [bit, content] : all) {
      out.words({position, content.size()});
      position += content.size();
    }
    for (const auto& [bit, content] : all) out.bytes(content);
    return out;
  }

  [[nodiscard]] Bytes pipe() const {
    PerfData head;
    for (uint64_t n = 0; n < events.size(); ++n) head.record(64, Blob{}.put(events[n], n + 1));
    for (const auto& [bit, content] : features) {
      if (bit == 1) head.record(66, Blob{}.put(content.size())).records.bytes(content);
      if (bit != 1) head.record(80, Blob{}.words({bit}).bytes(content));
    }
    return magic().words({16}).bytes(head.records).bytes(settings()).bytes(records);
  }

  std::vector<perf_event_attr> events;
  uint32_t tracer = 1;  // With 0, there is no AUXTRACE_INFO.
  std::vector<uint64_t> info = {8, 0, 1, 0, 1, tsc_bit, 0x800, 0, 0, 0, 0x200, 0x3c000, 9, 2, 2, 0};
  std::string filter;
  std::map<unsigned, Blob> features = {{6, Blob{}.string("x86_64")},
                                       {9, Blob{}.string("GenuineIntel,6,78,3")}};
  Blob records;
  std::vector<uint64_t> trace_positions;

 private:
  static Blob magic() { return Blob{}.bytes(hex("50 45 52 46 49 4c 45 32")); }

  [[nodiscard]] Blob settings() const {
    if (tracer == 0) return {};
    Blob body = Blob{}.put(tracer, 0).words(info).put(filter.size());
    if (!filter.empty()) body.name(filter);
    return PerfData{}.record(70, body).records;
  }

  std::map<uint32_t, uint64_t> offsets_;
};

// An ELF file with one segment and one symbol. Its code is at offset 0x400.
struct ElfImage {
  Bytes code;
  Bytes build_id = {};
  uint64_t address = 0;          // Of the code.
  std::string symbol = "_text";  // At the code. Without one there is no table, as in a kcore.

  [[nodiscard]] Blob bytes() const {
    const Blob note = Blob{}
                          .put(4, static_cast<uint32_t>(build_id.size()), NT_GNU_BUILD_ID, "GNU")
                          .padded(build_id);
    const Blob symbols = Blob{}.put(Elf64_Sym{}, Elf64_Sym{1, 0, 0, 1, address, 0});
    const Blob names = Blob{}.put('\0').name(symbol);
    Blob out;
    out.put(Elf64_Ehdr{{ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                       ET_EXEC,
                       EM_X86_64,
                       EV_CURRENT,
                       0,
                       64,
                       0x100,
                       0,
                       64,
                       56,
                       2,
                       64,
                       3,
                       2},
            Elf64_Phdr{PT_LOAD, PF_X, 0x400, address, 0, code.size(), code.size(), 1},
            Elf64_Phdr{build_id.empty() ? 0U : PT_NOTE, 0, 0x200, 0, 0, note.size(), 0, 4});
    out.resize(0x100);
    out.put(
        Elf64_Shdr{},
        Elf64_Shdr{0, symbol.empty() ? 0U : SHT_SYMTAB, 0, 0, 0x280, symbols.size(), 2, 1, 8, 24},
        Elf64_Shdr{0, SHT_STRTAB, 0, 0, 0x300, names.size(), 0, 0, 1, 0});
    for (const auto& [offset, part] :
         std::map<size_t, Bytes>{{0x200, note}, {0x280, symbols}, {0x300, names}, {0x400, code}}) {
      out.resize(offset);
      out.bytes(part);
    }
    return out;
  }
};

using Perf = std::unique_ptr<iptng_perf, void (*)(iptng_perf*)>;
using Lines = std::vector<std::string>;

// One line for each sample but those that only mark a PSB, like "100 main/7 1000>2000".
inline Lines samples_of(const Perf& perf) {
  Lines lines;
  while (const iptng_perf_sample* sample = iptng_perf_next(perf.get())) {
    const std::string who = fmt::format("{} {}/{}", sample->time, sample->comm, sample->tid);
    const iptng_state* const state = sample->state;
    if (sample->kind == iptng_perf_event_sample) {
      lines.push_back(who + " sample");
    } else if (state == nullptr) {
      lines.emplace_back(sample->message);
    } else if (state->error != 0) {
      lines.push_back(fmt::format("{} error {} at {:x}{}", who, state->error, state->from_ip,
                                  sample->repeated != 0 ? " again" : ""));
    } else if (state->types != iptng_state_psb_evt) {
      lines.push_back(fmt::format("{} {:x}>{:x}", who, state->from_ip, state->to_ip));
    }
  }
  return lines;
}

}  // namespace iptng::test
