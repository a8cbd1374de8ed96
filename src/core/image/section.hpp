// Sections, and how long they stay in memory.
//
// A Section names bytes of a file or of memory. Its Contents (those bytes, and the code from them)
// exist while someone holds them: the section's Retention, which lets go of the least recently used
// when they exceed its limit, or a reader's Pin. All of this is safe across threads.
#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "platform/file_bytes.hpp"

namespace iptng {

// Counts the sections that a reader has pinned and that the limit has no room for.
using ExcessPinCount = std::atomic<int>;

class Contents {
 public:
  // Something that a higher layer works out from the bytes, and that lives as long as they do.
  struct Derived {
    virtual ~Derived() = default;
  };

  [[nodiscard]] std::span<const uint8_t> bytes() const { return bytes_; }

  // Made on first use, from these contents. Every caller must name the same type.
  template <class Type>
  Type& derived() {
    const std::lock_guard lock(derived_mutex_);
    if (!derived_) derived_ = std::make_unique<Type>(*this);
    return static_cast<Type&>(*derived_);
  }

  // The memory of the derived data. It counts against the limit from the section's next use.
  std::atomic<uint64_t>& derived_size() { return derived_size_; }

 private:
  friend class Section;
  friend class Retention;

  std::span<const uint8_t> bytes_;
  FileBytes file_;
  std::atomic<uint64_t> derived_size_ = 0;
  std::mutex derived_mutex_;
  std::unique_ptr<Derived> derived_;

  // Guarded by the Retention's mutex.
  bool retained_ = false;
  uint64_t charge_ = 0;  // The bytes that count against the limit.
  std::list<std::shared_ptr<Contents>>::iterator list_position_;
  std::vector<ExcessPinCount*> readers_;
};

// Keeps the most recently used contents, up to a limit.
class Retention {
 public:
  void set_limit(uint64_t limit);
  [[nodiscard]] bool has_limit() const {
    return limit_.load(std::memory_order_relaxed) != UINT64_MAX;
  }

  // Makes `contents` the most recent, at its present size. If memory is short it is not kept.
  void use(const std::shared_ptr<Contents>& contents);
  void drop(Contents& contents);

  void add_reader(Contents& contents, ExcessPinCount& excess_pins);
  void remove_reader(Contents& contents, ExcessPinCount& excess_pins);

 private:
  using List = std::list<std::shared_ptr<Contents>>;

  // These move contents to `released`, to be freed once the lock is given up.
  void release(Contents& contents, List& released);
  void shrink_to_limit(List& released);
  static void set_retained(Contents& contents, bool retained);

  std::mutex mutex_;
  List recent_first_;
  uint64_t total_ = 0;
  std::atomic<uint64_t> limit_ = UINT64_MAX;  // Changed only under the mutex.
};

class Section {
 public:
  // `range` has been examined. Outside a cache, a section stays loaded from its first use.
  explicit Section(FileRange range,
                   std::shared_ptr<Retention> retention = std::make_shared<Retention>())
      : range_(std::move(range)), retention_(std::move(retention)) {}
  explicit Section(std::span<const uint8_t> borrowed)
      : Section(FileRange{.size = borrowed.size()}) {
    borrowed_ = borrowed;
  }
  explicit Section(std::vector<uint8_t> owned) : Section(FileRange{.size = owned.size()}) {
    owned_ = std::move(owned);
  }
  Section(const Section&) = delete;
  Section& operator=(const Section&) = delete;
  ~Section();

  // Loads the contents if no one holds them, and counts as a use. Returns 0 or an error.
  [[nodiscard]] int use(std::shared_ptr<Contents>& contents);

  [[nodiscard]] bool is_file() const { return borrowed_.empty() && owned_.empty(); }
  [[nodiscard]] std::span<const uint8_t> borrowed() const { return borrowed_; }
  [[nodiscard]] const FileRange& range() const { return range_; }
  [[nodiscard]] Retention& retention() const { return *retention_; }

 private:
  FileRange range_;  // For a section in memory, only the size is set.
  std::span<const uint8_t> borrowed_;
  std::vector<uint8_t> owned_;
  std::shared_ptr<Retention> retention_;
  std::mutex mutex_;
  std::weak_ptr<Contents> contents_;
};

// Keeps a section's contents in memory for a reader. While the limit has no room for them, it
// counts as one of that reader's excess pins.
class Pin {
 public:
  Pin(std::shared_ptr<Section> section, std::shared_ptr<Contents> contents,
      ExcessPinCount& excess_pins)
      : section_(std::move(section)), contents_(std::move(contents)), excess_pins_(excess_pins) {
    section_->retention().add_reader(*contents_, excess_pins_);
  }
  Pin(const Pin&) = delete;
  Pin& operator=(const Pin&) = delete;
  ~Pin() { section_->retention().remove_reader(*contents_, excess_pins_); }

  [[nodiscard]] Contents& contents() const { return *contents_; }
  [[nodiscard]] bool is_limited() const { return section_->retention().has_limit(); }
  void use() const { section_->retention().use(contents_); }

 private:
  std::shared_ptr<Section> section_;
  std::shared_ptr<Contents> contents_;
  ExcessPinCount& excess_pins_;
};

}  // namespace iptng
