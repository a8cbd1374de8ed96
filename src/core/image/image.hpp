// The traced program's memory: regions in address spaces, and a callback for the rest.
//
// Regions are filed by their exact address space and then by address. Those whose address spaces
// match never overlap, because a new region cuts the older ones. So a lookup searches one tree for
// each address space that matches: at most four if the one asked for has no wildcard.
//
// With a wildcard, any number can match, and their regions can overlap. The one used last then
// wins, so an answer holds for its whole range until a region that overlaps it is used. Answers are
// kept until then, and a lookup among them searches one tree.
#pragma once

#include <intel-pt.h>

#include <map>
#include <string_view>

#include "image/section.hpp"
#include "image/stable_bytes.hpp"

namespace iptng {

// A section, or what newer regions have left of it, at an address.
struct Region {
  std::shared_ptr<Section> section;
  uint64_t begin = 0;
  uint64_t size = 0;
  uint64_t offset = 0;  // Of `begin` in the section.
  int isid = 0;

  // When it was added and when it was last used, by a counter of the image's. 0 for never.
  uint64_t placed = 0;
  uint64_t used = 0;
};

class Image {
 public:
  struct Callback {
    read_memory_callback_t* function = nullptr;
    void* context = nullptr;
    std::shared_ptr<StableBytes> stable{};  // Set if its bytes change only by invalidate().
  };

  // What supplies the bytes at an address, and how far around it.
  struct Source {
    Region* region = nullptr;  // Null in a gap between regions.
    AddressRange range;
  };

  // Changes leave the image as it was if they throw std::bad_alloc.
  void add(std::shared_ptr<Section> section, uint64_t address, int isid, const Asid& asid);

  // Returns how many regions were left out for lack of memory.
  int add_all(const Image& other);

  // Each returns how many regions it removed.
  int remove(const Asid& asid);
  int remove(const Asid& asid, std::string_view file_name);

  // The bytes of borrowed memory or of a stable callback have changed.
  void invalidate(const Asid& asid, AddressRange range);

  void set_callback(Callback callback) {
    callback_ = std::move(callback);
    revised();
  }
  [[nodiscard]] const Callback& callback() const { return callback_; }

  // Takes on the regions and the revision of `other`, so that another thread can read them.
  void mirror(const Image& other, Callback callback);

  // Counts as a use of the region that it finds. Throws std::bad_alloc.
  Source find(const Asid& asid, uint64_t address);

  // Changes whenever an answer of find() may have, and differs from that of other images.
  [[nodiscard]] uint64_t generation() const { return generation_; }

  // Changes only when code that could be read may have changed or gone.
  [[nodiscard]] uint64_t revision() const { return revision_; }

  // Whether find() can depend on the address space.
  [[nodiscard]] bool has_address_spaces() const {
    return !spaces_.empty() && spaces_.begin()->first != Asid{};
  }

 private:
  // Regions are ordered by their start, and empty ones come first. Those supply no bytes, but a new
  // region can still overlap them, and removing them counts.
  using Key = std::pair<uint64_t, bool>;
  using Regions = std::multimap<Key, Region>;
  using Spaces = std::map<Asid, Regions>;

  static uint64_t first_generation();
  void changed() {
    answers_.clear();
    ++generation_;
  }
  void revised() {
    ++revision_;
    changed();
  }
  Source search(const Asid& asid, uint64_t address);
  Source recall_or_search(const Asid& asid, uint64_t address);
  void place(Region region, const Asid& asid);
  void stage(Regions& staged, Region region);
  template <class Visit>
  void visit_matching(const Asid& asid, Visit visit);
  template <class Predicate>
  int remove_if(const Asid& asid, Predicate predicate);

  uint64_t generation_ = first_generation();
  uint64_t revision_ = 0;
  uint64_t clock_ = 0;
  Spaces spaces_;  // Each has at least one region.
  Callback callback_;
  bool names_guests_ = false;  // Some region has had a vmcs.
  Asid answered_asid_;
  std::map<uint64_t, Source> answers_;  // By their last address. They do not overlap.
};

}  // namespace iptng
