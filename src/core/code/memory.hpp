#pragma once

#include <array>
#include <unordered_map>
#include <utility>

#include "code/recent_uses.hpp"
#include "image/image.hpp"
#include "x86/instruction.hpp"

namespace iptng {

class RunTable;

// A section that one decoder has pinned. Most lie in one region, whose runs are then found from
// here.
struct PinnedSection : Pin {
  using Pin::Pin;

  const Region* region = nullptr;
  std::shared_ptr<RunTable> runs;
};

// A range of addresses whose bytes have one source: a region of the image, or a gap between regions
// that the callback may fill.
struct MemoryArea {
  AddressRange range{.first = 1, .last = 0};
  const Region* region = nullptr;
  PinnedSection* pin = nullptr;
  const uint8_t* bytes = nullptr;  // At range.first.
  int isid = 0;

  [[nodiscard]] bool is_section() const { return region != nullptr; }

  // Only for a section: its bytes from `address` to the end of the range.
  [[nodiscard]] std::span<const uint8_t> bytes_at(uint64_t address) const {
    return {bytes + (address - range.first), static_cast<size_t>(range.last - address + 1)};
  }
};

// An instruction as it was read. It is `truncated` if its bytes go on in another area.
struct Fetched {
  x86::Instruction insn;
  std::array<uint8_t, pt_max_insn_size> raw{};
  bool truncated = false;
};

// One decoder's view of an image, in one address space. It pins every section that it reads.
class Memory {
 public:
  using Pins = std::unordered_map<const Section*, PinnedSection>;

  explicit Memory(Image& image) : image_(&image) {}
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory() { uses_.report(); }

  [[nodiscard]] Image& image() const { return *image_; }
  [[nodiscard]] Asid asid() const { return {asid_.cr3, asid_.vmcs}; }

  // Call leave() after either of these, and after any change to the image.
  void set_image(Image& image) { image_ = &image; }
  void set_asid(const Asid& asid) {
    asid_.cr3 = asid.cr3;
    asid_.vmcs = asid.vmcs;
  }

  // Makes area() the one that holds `address`. Returns 0, or why its section cannot be loaded.
  [[nodiscard]] int enter(uint64_t address) {
    return area_.range.contains(address) ? 0 : enter_another(address);
  }
  void leave() { area_ = {}; }
  [[nodiscard]] const MemoryArea& area() const { return area_; }

  // Reads one instruction, from as many areas as it lies in. Returns 0 or an error.
  [[nodiscard]] int fetch(uint64_t ip, pt_exec_mode mode, Fetched& fetched);

  // Leaves alone the bytes from the first that cannot be read.
  void gather(uint64_t address, std::span<uint8_t> bytes);

  // Asks the callback, and asks for less if it refuses. Returns a positive count or an error.
  [[nodiscard]] int read_callback(uint64_t address, std::span<uint8_t> buffer) const;

  // Asks the callback once.
  [[nodiscard]] int ask(uint64_t address, std::span<uint8_t> buffer) const {
    const Image::Callback& callback = image_->callback();
    if (callback.function == nullptr) return -pte_nomap;
    if (callback.stable) return callback.stable->read(asid_, address, buffer);
    return callback.function(buffer.data(), buffer.size(), &asid_, address, callback.context);
  }

  RecentUses& uses() { return uses_; }

  // How many of the sections that it has pinned a cache's limit has no room for.
  [[nodiscard]] int excess_pins() const { return excess_pins_.load(std::memory_order_relaxed); }

  // The sections stay pinned until the result is destroyed.
  [[nodiscard]] Pins take_pins() {
    leave();
    uses_.clear();
    return std::exchange(pins_, {});
  }

 private:
  int enter_another(uint64_t address);
  int read(uint64_t address, std::span<uint8_t> buffer);

  Image* image_;
  pt_asid asid_{.size = sizeof(pt_asid), .cr3 = Asid::any, .vmcs = Asid::any};
  MemoryArea area_;
  ExcessPinCount excess_pins_ = 0;
  Pins pins_;
  RecentUses uses_;
};

}  // namespace iptng
