// Calls of libipt in any order, with any sizes and addresses, while images and caches change and go
// away under the decoders. The sanitizers judge; a status must also be a known one.
#include <iptng/bulk.h>
#include <iptng/image.h>

#include "execution.hpp"
#include "folder.hpp"
#include "support/session.hpp"

namespace iptng::fuzz {
namespace {

// The calls and their arguments.
class Script {
 public:
  explicit Script(Bytes bytes) : bytes_(std::move(bytes)) {}

  [[nodiscard]] bool ended() const { return at_ >= bytes_.size(); }
  uint8_t byte() { return ended() ? 0 : bytes_[at_++]; }

  // Small, or close to 2^64.
  uint64_t number() {
    const uint8_t value = byte();
    return value < 0xf0 ? value : uint64_t{value} - 0x100;
  }

  const pt_asid* asid() {
    const uint8_t bits = byte();
    asid_ = {size_t{bits} / 16 * 2, uint64_t{bits % 4U} << 12,
             has_bit(bits, 2) ? 0 : pt_asid_no_vmcs};
    return bits == 0 ? nullptr : &asid_;
  }

  // Room for a result, of its own size or that of an older or newer header.
  template <class Result>
  Bytes room() {
    const uint8_t size = byte();
    return Bytes(size < 0x80 ? sizeof(Result) : size - 0x80U);
  }

 private:
  Bytes bytes_;
  size_t at_ = 0;
  pt_asid asid_{};
};

template <class Object>
using Handle = std::unique_ptr<Object, void (*)(Object*)>;

class Caller {
 public:
  Caller(const Execution& execution, std::string file, Bytes script)
      : execution_(execution),
        file_(std::move(file)),
        script_(std::move(script)),
        memory_(execution.code()),
        config_(execution.config()) {
    config_.flags.variant.reserved[0] = script_.byte();
    images_.push_back(execution.chosen_image());
    images_.emplace_back(pt_image_alloc("other"), pt_image_free);
    insns_.reset(pt_insn_alloc_decoder(&config_));
    blocks_.reset(pt_blk_alloc_decoder(&config_));
    events_.reset(pt_evt_alloc_decoder(&config_));
    queries_.reset(pt_qry_alloc_decoder(&config_));
    packets_.reset(pt_pkt_alloc_decoder(&config_));
    attach(images_[0].get());
  }

  void run() {
    while (!script_.ended()) {
      const int status = call(script_.byte());
      require(status >= -pte_bad_cpu, "a status is a known one");
    }
  }

 private:
  int call(uint8_t choice) {
    const unsigned which = choice % 16U;
    switch (choice / 16 % 8) {
      case 0:
      case 1: return call_flow<Insns>(insns_.get(), which);
      case 2:
      case 3: return which == 8 ? next_batch() : call_flow<Blocks>(blocks_.get(), which);
      case 4: return call_query(which);
      case 5: return call_reader(which);
      default: return call_image(which, images_[choice / 16 % 2]);
    }
  }

  template <class Result, class Decoder, class Call>
  int fetch(Call* function, Decoder* decoder) {
    Bytes room = script_.room<Result>();
    return function(decoder, reinterpret_cast<Result*>(room.data()), room.size());
  }

  template <class Api, class Decoder>
  int call_flow(Decoder* decoder, unsigned which) {
    switch (which) {
      case 0: return Api::sync_forward(decoder);
      case 1: return Api::sync_backward(decoder);
      case 2: return Api::sync_set(decoder, script_.number());
      case 3: return Api::resync(decoder);
      case 4: return Api::set_image(decoder, script_.byte() == 0 ? nullptr : any_image());
      case 5: return Api::time(decoder, &word_, &half_, nullptr);
      case 6: return fetch<pt_event>(Api::event, decoder);
      case 7: return fetch<typename Api::Item>(Api::next, decoder);
      case 8: return fetch<pt_asid>(pt_insn_asid, insns_.get());
      case 9: return pt_image_copy(Api::get_image(decoder), any_image());
      default: return decode<Api>(decoder, 4 * (which - 9));
    }
  }

  // As a well-behaved caller does.
  template <class Api, class Decoder>
  int decode(Decoder* decoder, unsigned calls) {
    int status = 0;
    for (; calls != 0 && status >= 0; --calls) {
      pt_event event;
      typename Api::Item item;
      status = (status & pts_event_pending) != 0 ? Api::event(decoder, &event, sizeof event)
                                                 : Api::next(decoder, &item, sizeof item);
      if (status == -pte_event_ignored) status = pts_event_pending;
    }
    return status;
  }

  int next_batch() {
    const size_t size = script_.room<pt_block>().size();
    const size_t capacity = script_.byte() % 16U;
    Bytes room(size * capacity);
    size_t count = 0;
    return iptng_blk_next_batch(blocks_.get(), reinterpret_cast<pt_block*>(room.data()), capacity,
                                size, &count);
  }

  int call_query(unsigned which) {
    pt_query_decoder* const decoder = queries_.get();
    switch (which) {
      case 0: return pt_qry_sync_forward(decoder, &word_);
      case 1: return pt_qry_sync_backward(decoder, &word_);
      case 2: return pt_qry_sync_set(decoder, &word_, script_.number());
      case 3: return pt_qry_get_offset(decoder, &word_);
      case 4: return pt_qry_time(decoder, &word_, nullptr, &half_);
      case 5: return pt_qry_core_bus_ratio(decoder, &half_);
      case 6:
      case 7: return pt_qry_indirect_branch(decoder, &word_);
      case 8:
      case 9: return pt_qry_cond_branch(decoder, &taken_);
      default: return fetch<pt_event>(pt_qry_event, decoder);
    }
  }

  int call_reader(unsigned which) {
    switch (which) {
      case 0: return pt_pkt_sync_forward(packets_.get());
      case 1: return pt_pkt_sync_backward(packets_.get());
      case 2: return pt_pkt_sync_set(packets_.get(), script_.number());
      case 3: return fetch<pt_packet>(pt_pkt_next, packets_.get());
      case 4: return pt_evt_sync_forward(events_.get());
      case 5: return pt_evt_sync_backward(events_.get());
      case 6: return pt_evt_sync_set(events_.get(), script_.number());
      case 7: return pt_evt_get_offset(events_.get(), &word_);
      case 8: return pt_insn_get_offset(insns_.get(), &word_);
      case 9: return pt_blk_get_offset(blocks_.get(), &word_);
      default: return fetch<pt_event>(pt_evt_next, events_.get());
    }
  }

  int call_image(unsigned which, ImageHandle& handle) {
    pt_image* const image = handle.get();
    const char* const file = file_.c_str();
    const uint64_t offset = script_.number();
    const uint64_t size = script_.number();
    const uint64_t address = execution_.base() + offset + script_.number();
    const pt_asid* const asid = script_.asid();
    const auto isid = static_cast<int>(offset % 8);
    void* const context = const_cast<Execution*>(&execution_);
    switch (which) {
      case 0: return pt_image_add_file(image, file, offset, size, asid, address);
      case 1: return pt_image_add_cached(image, cache_.get(), isid, asid);
      case 2: return pt_image_copy(image, any_image());
      case 3: return pt_image_remove_by_filename(image, file, asid);
      case 4: return pt_image_remove_by_asid(image, asid);
      case 5: return pt_image_set_callback(image, size ? Execution::read_code : nullptr, context);
      case 6: return iptng_image_set_stable_callback(image, Execution::read_code, context);
      case 7: return iptng_image_invalidate(image, address, size, asid);
      case 8: return add_memory(image, offset, asid, address, size % 2);
      case 9: return pt_iscache_set_limit(cache_.get(), size * 64);
      case 10:
        return pt_iscache_read(cache_.get(), Bytes(size % 64).data(), size % 64, isid, address);
      case 11: cache_.reset(pt_iscache_alloc(nullptr)); return 0;
      case 12: handle.reset(pt_image_alloc(nullptr)); return attach(handle.get());
      default: {
        const int added = pt_iscache_add_file(cache_.get(), file, offset, size, address);
        return added < 0 ? added : pt_image_add_cached(image, cache_.get(), added, asid);
      }
    }
  }

  int add_memory(pt_image* image, uint64_t offset, const pt_asid* asid, uint64_t address,
                 uint32_t flags) {
    if (offset >= memory_.size()) return 0;
    return iptng_image_add_memory(image, &memory_[offset], memory_.size() - offset, asid, address,
                                  flags);
  }

  int attach(pt_image* image) {
    return std::min(pt_insn_set_image(insns_.get(), image), pt_blk_set_image(blocks_.get(), image));
  }

  pt_image* any_image() { return images_[script_.byte() % 2U].get(); }

  const Execution& execution_;
  std::string file_;
  Script script_;
  const Bytes& memory_;
  pt_config config_;
  uint64_t word_ = 0;
  uint32_t half_ = 0;
  int taken_ = 0;

  // The decoders outlive the images, and those the cache.
  Handle<pt_insn_decoder> insns_{nullptr, pt_insn_free_decoder};
  Handle<pt_block_decoder> blocks_{nullptr, pt_blk_free_decoder};
  Handle<pt_event_decoder> events_{nullptr, pt_evt_free_decoder};
  Handle<pt_query_decoder> queries_{nullptr, pt_qry_free_decoder};
  Handle<pt_packet_decoder> packets_{nullptr, pt_pkt_free_decoder};
  std::vector<ImageHandle> images_;
  Handle<pt_image_section_cache> cache_{pt_iscache_alloc(nullptr), pt_iscache_free};
};

}  // namespace

std::vector<Bytes> seeds() {
  return Execution::seeds([](std::mt19937& random) {
    Bytes script = hex("00 00 20 40 50 54");  // No flags; each decoder synchronises.
    while (script.size() < 100) script.push_back(static_cast<uint8_t>(random() % 2 * random()));
    return std::vector<Bytes>{script};
  });
}

void check(Input input) {
  const Execution execution(input);
  Caller(execution, put_file("code", execution.code()), input.part()).run();
}

}  // namespace iptng::fuzz
