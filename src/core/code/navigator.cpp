#include "code/navigator.hpp"

#include <cstring>

#include "platform/allocation.hpp"

namespace iptng {
namespace {

bool passes(const Run& run, const std::optional<uint64_t>& stop) {
  return !stop || !run.may_hold(*stop);
}

}  // namespace

void Navigator::set_image(Image& image) {
  unlink();
  memory_.set_image(image);
  must_start_over_ = true;
}

void Navigator::start_over() {
  unlink();
  returns_.unlink();
  targets_.clear();
  tables_.clear();
  callback_runs_.reset();
  outdated_runs_ = 0;

  // The section that execution is in must stay loaded: its file may be gone.
  const Memory::Pins old_pins = memory_.take_pins();
  (void)memory_.enter(position());

  must_start_over_ = false;
  generation_ = image().generation();
  asid_matters_ = image().has_address_spaces() || image().callback().stable;
  linked_asid_ = asid();
  linked_mode_ = mode_;
}

int Navigator::peek(uint64_t ip, Fetched& fetched) {
  memory_.leave();
  const int status = memory_.fetch(ip, mode_, fetched);
  memory_.leave();
  return status;
}

const Run* Navigator::find_run(const std::optional<uint64_t>& stop) {
  const Run* const run = &known_run(*position_);
  switch (run->kind) {
    case Run::Kind::in_section: return passes(*run, stop) ? run : nullptr;
    case Run::Kind::irregular: return nullptr;
    case Run::Kind::in_callback:
      if (!passes(*run, stop)) return nullptr;
      return callback_confirms(*run) ? run : look_up(run, stop);
    default: return look_up(nullptr, stop);
  }
}

// Lack of memory is no error here: without a run, the caller walks the code instead.
const Run* Navigator::look_up(const Run* unconfirmed, const std::optional<uint64_t>& stop) {
  if (memory_.enter(position()) < 0) return nullptr;
  if (!draft_) draft_.reset(new (std::nothrow) RunDraft);
  if (!draft_) return nullptr;
  const Run* const run =
      memory_.area().is_section() ? look_up_in_section() : look_up_in_callback(unconfirmed, stop);
  if (run == nullptr) return nullptr;

  if (position_->run() != &elsewhere) {
    position_->set(run);
  } else {
    try_to([&] { targets_.set(*run); });
  }
  return run->kind != Run::Kind::irregular && passes(*run, stop) ? run : nullptr;
}

const Run* Navigator::look_up_in_section() {
  const MemoryArea& area = memory_.area();
  Contents& contents = area.pin->contents();
  const uint64_t charged = contents.derived_size();
  const Run* run = nullptr;
  try_to([&] {
    if (area.pin->region == nullptr) area.pin->region = area.region;
    std::shared_ptr<RunTable>& table =
        area.pin->region == area.region ? area.pin->runs : tables_[area.region];
    if (!table) table = contents.derived<SectionCode>().table_for(area, mode_, shape_);
    run = table->find_or_decode(area, position(), *draft_);
  });
  if (contents.derived_size() != charged) {
    memory_.uses().note(area.isid, *area.pin);
    memory_.uses().report();
  }
  return run;
}

const Run* Navigator::look_up_in_callback(const Run* unconfirmed,
                                          const std::optional<uint64_t>& stop) {
  if (image().callback().function == nullptr) return nullptr;
  if (!callback_runs_) callback_runs_.emplace();
  const Link* const link = callback_runs_->index.find(position());
  const Run* const known = link != nullptr ? link->run() : nullptr;
  if (known != nullptr && known != unconfirmed) {
    if (known->kind == Run::Kind::irregular || !passes(*known, stop)) return known;
    if (callback_confirms(*known)) return known;
  }

  // The bytes may still be the same, if the callback only answered short.
  if (!draft_->decode(memory_, position(), mode_, shape_, stop)) return nullptr;
  if (known != nullptr && draft_->equals(*known)) return known;
  const Run* run = nullptr;
  try_to([&] {
    run = &callback_runs_->add(*draft_);
    if (known != nullptr) {
      known->kind = Run::Kind::outdated;
      ++outdated_runs_;
    }
  });
  if (outdated_runs_ > max_excess_of_outdated + callback_runs_->index.size() ||
      callback_runs_->footprint() > max_callback_footprint) {
    must_start_over_ = true;
  }
  return run;
}

// A call costs more than decoding does, so each contiguous piece is read with one.
bool Navigator::callback_confirms(const Run& run) const {
  std::array<uint8_t, Piece::max_size> buffer;
  for (const Piece& piece : run.pieces()) {
    const int count = memory_.ask(piece.address, std::span(buffer).first(piece.size));
    if (count < static_cast<int>(piece.size)) return false;
    if (std::memcmp(buffer.data(), run.bytes() + piece.offset, piece.size) != 0) return false;
  }
  return true;
}

}  // namespace iptng
