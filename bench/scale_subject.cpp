#include "scale_subject.hpp"

#include <array>
#include <fstream>
#include <span>

#include "common/program.hpp"
#include "recorder/perf_file.hpp"

namespace iptng::bench {
namespace {

constexpr size_t psb_period = 16 << 10;
constexpr size_t buffer_size = 1 << 20;

uint64_t cr3_of(size_t process) { return (process + 1) << 12; }
perf::Thread thread_of(size_t process) {
  return {static_cast<uint32_t>(process + 100), static_cast<uint32_t>(process + 100)};
}

// A turn is one round of one process. Its switch record comes a tick before.
uint64_t time_of(size_t turn) { return 1000 + 10 * turn; }

pt_config config_for(std::span<const uint8_t> bytes) {
  pt_config config;
  pt_config_init(&config);
  config.begin = const_cast<uint8_t*>(bytes.data());
  config.end = config.begin + bytes.size();
  return config;
}

class Writer {
 public:
  explicit Writer(std::vector<uint8_t>& trace) : trace_(trace) {}

  void put(pt_packet_type type, decltype(pt_packet::payload) payload = {}) {
    const pt_packet packet{type, 0, payload};
    pt_enc_sync_set(encoder_.get(), 0);
    trace_.insert(trace_.end(), room_.begin(),
                  room_.begin() + pt_enc_next(encoder_.get(), &packet));
  }
  void put_ip(pt_packet_type type, uint64_t ip) { put(type, {.ip = {pt_ipc_sext_48, ip}}); }

  // With tracing off if `ip` is 0.
  void header_if_due(uint64_t time, uint64_t cr3, uint64_t ip) {
    if (trace_.size() < next_header_) return;
    next_header_ = trace_.size() + psb_period;
    put(ppt_psb);
    put(ppt_tsc, {.tsc = {time}});
    put(ppt_pip, {.pip = {cr3, 0}});
    put(ppt_mode, {.mode = {pt_mol_exec, {.exec = {1, 0, 0}}}});
    if (ip != 0) put_ip(ppt_fup, ip);
    put(ppt_psbend);
  }

 private:
  std::vector<uint8_t>& trace_;
  std::array<uint8_t, 32> room_{};
  pt_config config_ = config_for(room_);
  tools::Owned<pt_encoder, pt_free_encoder> encoder_{pt_alloc_encoder(&config_)};
  size_t next_header_ = 0;
};

}  // namespace

Subject::Subject(const Shape& shape) : shape_(shape) {
  std::string name = std::filesystem::temp_directory_path() / "iptng-scale-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) tools::fail_with_errno("create", name);
  folder_ = name;
  write_code();
  write_trace();
  write_records();
}

Subject::~Subject() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

pt_config Subject::config() const { return config_for(trace_); }

void Subject::fill(pt_image* image, pt_image_section_cache* cache) const {
  const std::string path = code();
  for (size_t process = 0; process < shape_.processes; ++process) {
    const pt_asid asid{sizeof asid, cr3_of(process), pt_asid_no_vmcs};
    for (size_t section = 0; section < shape_.sections; ++section) {
      const int isid = pt_iscache_add_file(cache, path.c_str(), section * section_size(),
                                           section_size(), address_of(section));
      pt_image_add_cached(image, cache, isid, &asid);
    }
  }
}

void Subject::write_code() const {
  std::ofstream file(code());
  for (size_t section = 0; section < shape_.sections; ++section) {
    for (size_t loop = 0; loop < shape_.loops; ++loop) file << "\x90\x74" << '\0';
    file << "\xff\xe0";
  }
}

void Subject::write_trace() {
  Writer out(trace_);
  for (size_t turn = 0; turn < shape_.rounds * shape_.processes; ++turn) {
    const uint64_t cr3 = cr3_of(turn % shape_.processes);
    out.header_if_due(time_of(turn), cr3, 0);
    out.put(ppt_tsc, {.tsc = {time_of(turn)}});
    out.put(ppt_pip, {.pip = {cr3, 0}});
    for (size_t section = 0; section < shape_.sections; ++section) {
      out.put_ip(section == 0 ? ppt_tip_pge : ppt_tip, address_of(section));
      for (size_t loop = 0; loop < shape_.loops; loop += 6) {
        out.header_if_due(time_of(turn), cr3, address_of(section) + 3 * loop);
        const auto count = static_cast<uint8_t>(std::min<size_t>(6, shape_.loops - loop));
        out.put(ppt_tnt_8, {.tnt = {count, (turn + loop) % (1U << count)}});
      }
    }
    out.put(ppt_tip_pgd);
  }
}

void Subject::write_records() const {
  record::Settings settings;
  settings.output = perf_data();
  settings.per_cpu = true;
  record::PerfFile file(settings);
  std::ofstream records(sideband());
  const auto add = [&](const perf::Body& body, size_t process, uint64_t time) {
    const std::string bytes = perf::kernel_record(body, {thread_of(process), time, 0});
    file.add(bytes);
    records << bytes;
  };

  const std::string path = code();
  for (size_t process = 0; process < shape_.processes; ++process) {
    for (size_t section = 0; section < shape_.sections; ++section) {
      const perf::Mmap mapping{thread_of(process),
                               address_of(section),
                               section_size(),
                               section * section_size(),
                               perf::Mmap::Details{.prot = 5},
                               path};
      add(mapping, process, 1);
    }
  }
  const size_t switches = shape_.processes == 1 ? 1 : shape_.rounds * shape_.processes;
  for (size_t turn = 0; turn < switches; ++turn) {
    add(perf::Switch{}, turn % shape_.processes, time_of(turn) - 1);
  }
  const std::string_view trace(reinterpret_cast<const char*>(trace_.data()), trace_.size());
  const perf::Origin end{thread_of(0), time_of(shape_.rounds * shape_.processes), 0};
  for (size_t offset = 0; offset < trace.size(); offset += buffer_size) {
    file.add_trace(perf::auxtrace_record(0, end, offset, trace.substr(offset, buffer_size)));
  }
  file.finish({});
}

}  // namespace iptng::bench
