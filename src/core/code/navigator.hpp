// Where one decoder is in the code, and how it gets from run to run.
//
// The position is a link. Within a region, links are part of the shared runs, so a conditional
// branch or a return is one load. Anything else (an indirect branch, a step into another region)
// depends on the image, the address space and the mode, and goes through the decoder's own index of
// targets. When one of those three changes, the navigator drops that index and unpins its sections.
// It does the same when it holds too many sections that a cache's limit has no room for.
#pragma once

#include <optional>

#include "code/return_stack.hpp"
#include "code/section_code.hpp"
#include "platform/compiler.hpp"

namespace iptng {

class Navigator {
 public:
  Navigator(Image& image, RunShape shape) : memory_(image), shape_(shape) {}
  Navigator(const Navigator&) = delete;
  Navigator& operator=(const Navigator&) = delete;

  [[nodiscard]] uint64_t position() const { return position_->address(); }

  [[nodiscard]] const Link& link() const { return *position_; }

  // These two move the position and keep it linked, so linked_run() can succeed.
  void follow(const Link& link) { position_ = &link; }
  void follow(uint64_t address) {
    position_ = targets_.find(address);
    if (position_ == nullptr) move_to(address);
  }

  // These two leave the position unlinked, so linked_run() gives null.
  void move_to(uint64_t address) { position_ = &(own_position_ = {address, &elsewhere}); }
  void unlink() { move_to(position()); }

  // The run at the position if it is linked and ready, else null.
  [[nodiscard]] const Run* linked_run() const {
    const Run* const run = position_->run();
    if (run->kind != Run::Kind::in_section) [[unlikely]]
      return nullptr;
    if (is_disturbed()) [[unlikely]]
      return nullptr;
    return run;
  }

  // Starts loading the run at the position, with its first steps.
  void prefetch() const {
    const auto* const run = reinterpret_cast<const char*>(position_->run());
    iptng::prefetch(run);
    iptng::prefetch(run + sizeof(Run));
  }

  // The run that a link leads to if that is known without reading memory, or else a placeholder.
  [[nodiscard]] const Run& known_run(const Link& link) const {
    const Run* const run = link.run();
    const Link* const target = run == &elsewhere ? targets_.find(link.address()) : nullptr;
    return *(target != nullptr ? target->run() : run);
  }

  // Call before find_run(), and before fetching a block's instructions from memory(). It may free
  // the runs that were returned before, and then returns true; nothing else does.
  bool refresh() {
    if (!is_outdated()) return false;
    start_over();
    return true;
  }

  // The run at the position, or null if the code there has to be walked. With `stop`, only a run
  // that has no instruction at that address, and the callback is not asked for it.
  const Run* find_run(const std::optional<uint64_t>& stop);

  // Reads the instruction at `ip` without moving the position.
  [[nodiscard]] int peek(uint64_t ip, Fetched& fetched);

  [[nodiscard]] Image& image() const { return memory_.image(); }
  [[nodiscard]] Asid asid() const { return memory_.asid(); }
  [[nodiscard]] pt_exec_mode mode() const { return mode_; }
  void set_image(Image& image);

  // These two keep the links, and only refresh() drops them.
  void set_asid(const Asid& asid) { memory_.set_asid(asid); }
  void set_mode(pt_exec_mode mode) { mode_ = mode; }

  [[nodiscard]] RunShape shape() const { return shape_; }
  Memory& memory() { return memory_; }
  ReturnStack& returns() { return returns_; }
  [[nodiscard]] const ReturnStack& returns() const { return returns_; }

 private:
  // Enough to go back and forth between a program and one library, whatever the limit.
  static constexpr int max_excess_pins = 2;
  static constexpr size_t max_callback_footprint = 256 << 20;
  // By how many the outdated runs in callback memory may outnumber the current ones.
  static constexpr size_t max_excess_of_outdated = 1000;

  // Whether the image has changed, or too many sections are pinned. Either can happen between any
  // two blocks, so the fast path checks this too.
  [[nodiscard]] bool is_disturbed() const {
    if (image().generation() != generation_) [[unlikely]]
      return true;
    return memory_.excess_pins() > max_excess_pins;
  }
  [[nodiscard]] bool is_outdated() const {
    return must_start_over_ || is_disturbed() || mode_ != linked_mode_ ||
           (asid_matters_ && asid() != linked_asid_);
  }
  void start_over();
  const Run* look_up(const Run* unconfirmed, const std::optional<uint64_t>& stop);
  const Run* look_up_in_section();
  const Run* look_up_in_callback(const Run* unconfirmed, const std::optional<uint64_t>& stop);
  [[nodiscard]] bool callback_confirms(const Run& run) const;

  Link own_position_{0, &elsewhere};
  const Link* position_ = &own_position_;
  uint64_t generation_ = 0;
  RunIndex targets_;
  Memory memory_;
  pt_exec_mode mode_ = ptem_unknown;
  RunShape shape_;

  // The links are valid only for this address space and mode, and for generation_.
  bool must_start_over_ = true;
  bool asid_matters_ = false;
  Asid linked_asid_;
  pt_exec_mode linked_mode_ = ptem_unknown;

  // For the further regions of a section that lies in several.
  std::unordered_map<const Region*, std::shared_ptr<RunTable>> tables_;
  std::optional<RunStore> callback_runs_;
  size_t outdated_runs_ = 0;
  std::unique_ptr<RunDraft> draft_;
  ReturnStack returns_;
};

}  // namespace iptng
