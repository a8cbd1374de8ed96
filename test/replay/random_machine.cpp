#include "replay/random_machine.hpp"

#include "support/perf_data.hpp"
#include "support/simulation.hpp"

namespace iptng::test {
namespace {

constexpr uint64_t kernel_text = 0xffffffff81000000;
constexpr uint32_t first_pid = 7;
constexpr uint32_t queue_count = 3;

class Simulation {
 public:
  Simulation(uint32_t seed, Traits traits, Scratch& folder)
      : random_(seed), traits_(traits), folder_(folder), program_(random_, 120) {
    // A CTC tick is 4.5 TSC ticks, so all cpus have their MTCs at multiples of 36, and often tie.
    data_.info.back() = 10;
    data_.set(PerfData::per_cpu, has(Traits::per_cpu));
    data_.set(PerfData::switch_mode, !has(Traits::per_cpu) ? 0 : has(Traits::kernel) ? 3 : 2);
    data_.set(PerfData::snapshot, has(Traits::snapshots));
    if (has(Traits::timeless)) data_.timeless();
    if (has(Traits::other_samples) || has(Traits::sampled_trace)) add_sampling_event();
    write_code();
    for (uint32_t number = 0; number < queue_count; ++number) launch(first_pid + number);
    if (has(Traits::kernel)) add_kernel();
  }

  Bytes run(const Bytes& extra_trace) {
    for (uint64_t turn = 1; turn <= RandomMachine::turns; ++turn) {
      for (uint32_t queue = 0; queue < queue_count; ++queue) {
        if (!one_in(6)) take_turn(queue, turn * RandomMachine::turn_time);
      }
      if (turn == RandomMachine::turns / 2) data_.trace(extra_trace, place_of(0), reference);
    }
    if (one_in(2)) data_.exit({end, first_pid + 1});
    return data_.file();
  }

 private:
  static constexpr uint64_t end = (RandomMachine::turns + 1) * RandomMachine::turn_time;
  static constexpr uint64_t reference = 2 * end;

  [[nodiscard]] bool has(Traits::Bit bit) const { return traits_.has(bit); }
  bool one_in(unsigned count) { return random_() % count == 0; }
  uint64_t below(uint64_t bound) { return random_() % bound; }
  const Program::Instruction& any_instruction() {
    return program_.instructions[below(program_.instructions.size())];
  }

  [[nodiscard]] Place place_of(uint32_t queue) const {
    return has(Traits::per_cpu) ? on_cpu(static_cast<int32_t>(queue))
                                : Place{queue, static_cast<int32_t>(first_pid + queue)};
  }

  void add_sampling_event() {
    const bool carries_trace = has(Traits::sampled_trace);
    data_.add_event(0, 0, PERF_SAMPLE_CALLCHAIN | (carries_trace ? uint64_t{PERF_SAMPLE_AUX} : 0))
        .aux_sample_size = carries_trace ? 4096 : 0;
    const Place place = place_of(0);
    data_.record(69, Blob{}.words({1, 2, 0, static_cast<uint64_t>(place.cpu),
                                   static_cast<uint64_t>(place.tid)}));
  }

  void write_code() {
    folder_.write("program", program_.bytes);
    Bytes other = program_.bytes;
    for (int left = 10; left != 0; --left) other[below(other.size())] = 0x90;
    folder_.write("other", other);
  }

  // Each process has the program at an address of its own.
  void launch(uint32_t pid) {
    bases_[pid] = 0x400000 + uint64_t{pid} * 0x10000;
    data_.comm({0, pid}, fmt::format("p{}", pid));
    data_.mmap({0, pid}, bases_[pid], folder_.path("program"), program_.bytes.size());
  }

  void add_kernel() {
    const auto call =
        std::ranges::find(program_.instructions, Program::Kind::call, &Program::Instruction::kind);
    const size_t callee = call != program_.instructions.end() ? call->target : 1;
    std::string symbols = fmt::format("{:x} T _text\n", kernel_text);
    for (size_t index = 1; index < program_.instructions.size(); ++index) {
      if (index != callee && index % 10 != 0) continue;
      symbols += fmt::format("{:x} T {}\n",
                             program_.instructions[index].address - Program::base + kernel_text,
                             index == callee ? "__switch_to" : fmt::format("f{}", index));
    }
    std::filesystem::create_directory(folder_.path("kcore_dir"));
    folder_.write("kcore_dir/kallsyms", symbols);
    folder_.write("kcore_dir/kcore", ElfImage{program_.bytes, {}, kernel_text}.bytes());
    data_.kernel_mmap(kernel_text, "[kernel.kallsyms]_text", kernel_text);
  }

  void take_turn(uint32_t queue, uint64_t start) {
    uint32_t pid = first_pid + queue;
    if (has(Traits::per_cpu)) {
      pid = first_pid + static_cast<uint32_t>(below(queue_count));
      const uint32_t child = first_pid + queue_count + queue;  // Its pid is used again and again.
      if (one_in(4)) {
        data_.fork({start - 3000, child}, pid);
        bases_[child] = bases_[pid];
      }
      if (bases_.contains(child) && one_in(2)) pid = child;
      if (has(Traits::kernel)) data_.switch_out_to({start - 2000, 0, 0, queue}, pid);
      if (one_in(5)) data_.start({start - 1500, pid, pid, queue});
      data_.switch_in({start - 1000, pid, pid, queue});
    }
    const size_t steps = 100 + below(900);
    const uint64_t pace = has(Traits::wild_clock) ? 36 : 144;
    const uint64_t bias = bases_[pid] - Program::base;
    const Hardware hardware{.overflows = has(Traits::damage) && one_in(3),
                            .bias = bias,
                            .kernel_bias = has(Traits::kernel) ? kernel_text - Program::base : bias,
                            .is_one_turn = true,
                            .first_tsc = start,
                            .ticks_per_step = pace,
                            .cyc_bits = !has(Traits::cycles)      ? 0U
                                        : has(Traits::wild_clock) ? 14U
                                                                  : 6U};
    const Manner manner = has(Traits::damage) && one_in(2) ? Manner::erratic : Manner::for_perf;
    Bytes trace = record(program_, random_, steps, manner, hardware).trace.bytes();
    if (has(Traits::damage) && one_in(3))
      trace[below(trace.size())] ^= static_cast<uint8_t>(1 + below(255));

    for (uint64_t left = below(4); left != 0; --left) {
      happen({start + below(steps * pace), pid, pid, queue});
    }
    store(queue, trace, {start + steps * pace, pid, pid, queue});
  }

  // Something that the sideband reports in the middle of a turn.
  void happen(At at) {
    const uint64_t offset = any_instruction().address - Program::base;
    const uint64_t size = 1 + below(program_.bytes.size() - offset);
    switch (below(6)) {
      case 0: data_.comm(at, fmt::format("n{}", below(100))); break;
      case 1:
        if (!has(Traits::other_samples) || has(Traits::sampled_trace)) break;
        data_.sample(at, 2, Blob{}.words({2, kernel_text, bases_[at.pid]}));
        break;
      case 2:
        if (has(Traits::kernel)) patch(at, offset, std::min<uint64_t>(size, 7));
        break;
      case 3:
        if (has(Traits::kernel) && has(Traits::damage)) data_.switch_out_to(at, first_pid);
        break;
      default: {
        // Mapping the same bytes again cuts the code into pieces, and leaves it the same.
        const std::array<std::string, 4> files = {folder_.path("program"), folder_.path("other"),
                                                  "/no/such/file", "//anon"};
        const std::string& file = files[has(Traits::changing_code) ? below(files.size()) : 0];
        data_.mmap(at, bases_[at.pid] + offset, file, file == files[0] ? size : size % 40 + 1,
                   offset);
      }
    }
  }

  void patch(At at, uint64_t offset, uint64_t size) {
    Bytes bytes(&program_.bytes[offset], &program_.bytes[offset] + size);
    if (has(Traits::changing_code) && one_in(2)) bytes[0] = 0x90;
    const Blob body =
        Blob{}.put(kernel_text + offset, uint16_t{0}, static_cast<uint16_t>(size)).bytes(bytes);
    data_.record(at, 20, Blob{}.padded(body), PERF_RECORD_MISC_KERNEL);
  }

  // In two buffers, which may be cut inside a packet.
  void store(uint32_t queue, const Bytes& trace, At at) {
    if (has(Traits::sampled_trace)) {
      const Blob padded = Blob{}.padded(trace);
      if (queue == 0) data_.sample(at, 2, Blob{}.words({0, padded.size()}).bytes(padded));
      return;
    }
    const auto cut = trace.begin() + static_cast<ptrdiff_t>(below(trace.size()));
    const auto stored = has(Traits::gaps) && one_in(3) ? cut : trace.end();
    data_.trace(Bytes(trace.begin(), cut), place_of(queue), reference);
    if (stored != cut) {
      data_.trace(Bytes(has(Traits::snapshots) ? trace.begin() : cut, stored), place_of(queue),
                  reference);
    } else {
      data_.lose_trace(at, data_.trace_size(queue));
    }
  }

  std::mt19937 random_;
  Traits traits_;
  Scratch& folder_;
  Program program_;
  PerfData data_;
  std::map<uint32_t, uint64_t> bases_;  // By pid.
};

}  // namespace

RandomMachine::RandomMachine(uint32_t seed, Traits traits, const Bytes& extra_trace) {
  folder_.write("data", Simulation(seed, traits, folder_).run(extra_trace));
  recording_ = std::make_unique<recording::Recording>(recording::PerfInput::open(path()),
                                                      recording::CodeFolders{});
}

}  // namespace iptng::test
