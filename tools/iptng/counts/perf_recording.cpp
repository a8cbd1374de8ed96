// The reader numbers its address spaces, and the counter gets each number as a CR3 value.
#include <algorithm>
#include <array>
#include <filesystem>

#include "common/trace.hpp"
#include "iptng/counts/window_buffer.hpp"
#include "iptng/perf_input.hpp"

namespace iptng::tools::counts {
namespace {

constexpr uint32_t kernel_space = 0;

// A TSC packet lacks these bits.
constexpr uint64_t tsc_epoch_mask = uint64_t{0xff} << 56;

class PerfRecording final : public Recording {
 public:
  explicit PerfRecording(const InputSettings& input)
      : name_(input.name()), perf_(open_perf_data(input)), info_(*iptng_perf_get_info(perf())) {
    for (uint32_t queue = 0; queue < info_.queue_count; ++queue) {
      for (uint64_t index = 0; index < queue_at(queue).stretch_count; ++index) {
        add_stretch(stretch_at(queue, index).size, queue, index);
      }
    }
    if ((info_.properties & iptng_perf_has_branches) == 0) {
      fail("{} has no control flow to count: it was recorded with branch=0", name_);
    }
    add_space(kernel_space);
  }

  void read(const Stretch& stretch, uint64_t offset, std::span<uint8_t> bytes) const override {
    if (iptng_perf_read_stretch(perf(), stretch.queue, stretch.index, offset, bytes.data(),
                                bytes.size()) != std::ssize(bytes)) {
      fail("failed to read the trace of queue {} from {}", stretch.queue, name_);
    }
  }

  [[nodiscard]] pt_image* image() const override { return image_.get(); }

  Window load(const Stretch& stretch, uint64_t offset, uint64_t size, uint32_t threads) override {
    const std::pair wanted(stretch.queue,
                           stretch_at(stretch.queue, stretch.index).reference & tsc_epoch_mask);
    if (prepared_ != wanted) {
      pt_config_init(&config_);
      check(iptng_perf_get_config(perf(), stretch.queue, &config_));
      read_switches(wanted.first, wanted.second);
      prepared_ = wanted;
    }
    Window window = buffer_.fill(stretch, offset, size, threads, config_);
    window.switches = switches_;
    return window;
  }

  Location locate(uint64_t cr3, uint64_t address) override {
    const auto space = spaces_.find(address >> 63 != 0 ? kernel_space : cr3);
    if (space == spaces_.end()) return {};
    const auto& mappings = space->second;
    const auto mapping = std::ranges::upper_bound(mappings, address, {}, &iptng_perf_mapping::end);
    if (mapping == mappings.end() || address < mapping->start) return {};

    const File& file = file_of(mapping->binary->index);
    return {&file, file.is_kernel ? address : address - mapping->start + mapping->offset};
  }

  void add_losses(Counts& counts) const override {
    for (const char* const* line = info_.damage; *line != nullptr; ++line) {
      counts.damage.insert(*line);
    }
    for (uint32_t queue = 0; queue < info_.queue_count; ++queue) {
      const uint64_t losses = queue_at(queue).losses;
      if (losses != 0) counts.add_errors({iptng_error_lost, {}}, {losses});
    }
  }

  void describe(Fingerprint& run, Fingerprint& setup) override {
    for (const Stretch& stretch : stretches()) {
      const iptng_perf_queue& queue = queue_at(stretch.queue);
      run.add(fmt::format("{} {} {}", queue.cpu, queue.pid, queue.tid));
      run.add(stretch.size).add(stretch_at(stretch.queue, stretch.index).reference);
    }
    for (uint32_t index = 0; index < info_.binary_count; ++index) {
      const File& file = file_of(index);
      run.add(file.name);
      setup.add(static_cast<uint64_t>(file.status == Dso::Status::found));
      if (!file.is_kernel) setup.add(identify_file(file.path));
    }
  }

 private:
  [[nodiscard]] iptng_perf* perf() const { return perf_.get(); }

  int64_t check(int64_t status) const {  // NOLINT(modernize-use-nodiscard): most give 0.
    if (status >= 0) return status;
    const std::string_view cause = iptng_perf_message(perf());
    fail("failed to read {}: {}", name_,
         cause.empty() ? error_text(static_cast<int>(status)) : cause);
  }

  [[nodiscard]] const iptng_perf_queue& queue_at(uint32_t queue) const {
    return *iptng_perf_get_queue(perf(), queue);
  }

  [[nodiscard]] iptng_perf_stretch stretch_at(uint32_t queue, uint64_t index) const {
    iptng_perf_stretch stretch{};
    check(iptng_perf_get_stretch(perf(), queue, index, &stretch, sizeof stretch));
    return stretch;
  }

  void read_switches(uint32_t queue, uint64_t epoch) {
    switches_.clear();
    std::array<iptng_perf_turn, 1024> turns{};
    while (const int64_t count = check(iptng_perf_read_turns(perf(), queue, switches_.size(),
                                                             turns.data(), turns.size()))) {
      for (const iptng_perf_turn& turn : std::span(turns.begin(), turns.begin() + count)) {
        switches_.push_back({std::max(turn.tsc, epoch) - epoch, turn.space});
        add_space(static_cast<uint32_t>(turn.space));
      }
    }
  }

  void add_space(uint32_t number) {
    if (spaces_.contains(number)) return;
    const pt_asid asid{sizeof asid, number, pt_asid_no_vmcs};
    check(iptng_perf_add_space(perf(), number, image(), number == kernel_space ? nullptr : &asid));
    const iptng_perf_space* const space = iptng_perf_get_space(perf(), number);
    if (space == nullptr) throw std::bad_alloc();
    spaces_[number].assign(space->mappings, space->mappings + space->mapping_count);
  }

  const File& file_of(uint32_t index) {
    const auto [entry, is_new] = files_.try_emplace(index);
    File& file = entry->second;
    if (!is_new) return file;

    const iptng_perf_binary* const binary = iptng_perf_get_binary(perf(), index);
    if (binary == nullptr) throw std::bad_alloc();
    file = {binary->name, {}, status_of(*binary), binary->is_kernel != 0};
    const std::string_view path = file.is_kernel ? info_.kallsyms : binary->path;
    if (file.status == Dso::Status::found && !path.empty()) {
      file.path = std::filesystem::absolute(path);
    }
    return file;
  }

  std::string name_;
  PerfData perf_;
  const iptng_perf_info& info_;
  Owned<pt_image, pt_image_free> image_{pt_image_alloc(nullptr)};
  std::map<uint64_t, std::vector<iptng_perf_mapping>> spaces_;  // Those in the image.
  std::map<uint32_t, File> files_;
  WindowBuffer buffer_{*this};
  pt_config config_{};
  std::vector<iptng_switch> switches_;
  std::optional<std::pair<uint32_t, uint64_t>> prepared_;  // The queue and epoch of those two.
};

}  // namespace

std::unique_ptr<Recording> open_perf_recording(const InputSettings& input) {
  return std::make_unique<PerfRecording>(input);
}

}  // namespace iptng::tools::counts
