#include "recording/queues.hpp"

#include "recording/overlap.hpp"

namespace iptng::recording {

// Lays out one queue. A buffer's end depends on the next one, so each is held back until then.
class Queues::Layout {
 public:
  Layout(Queues& queues, Queue& queue, const Settings& settings)
      : queues_(queues), queue_(queue), settings_(settings) {
    queue.buffers.first = queues.buffers_.size();
    queue.pieces.first = queues.pieces_.size();
    queue.stretches.first = queues.stretches_.size();
  }

  void add(Buffer buffer) {
    if (buffer.in_sample) buffer.reference = settings_.to_tsc(buffer.reference);
    if (is_full_mode()) {
      join(buffer);
    } else {
      remove_overlap(queues_.bytes_, held_ ? &*held_ : nullptr, buffer,
                     settings_.has(iptng_perf_has_tsc));
    }
    if (buffer.use_begin == buffer.use_end) return unused_.push_back(buffer);
    release_held();
    held_ = buffer;
  }

  void finish() {
    drop_final_padding();
    release_held();
    end_stretch(losses_passed_ < queue_.loss_list.size() && is_full_mode());
    queue_.buffer_count = queue_.buffers.count = queues_.buffers_.size() - queue_.buffers.first;
    queue_.pieces.count = queues_.pieces_.size() - queue_.pieces.first;
    queue_.stretch_count = queue_.stretches.count =
        queues_.stretches_.size() - queue_.stretches.first;
  }

 private:
  [[nodiscard]] bool is_full_mode() const { return settings_.mode == iptng_perf_full_mode; }

  // Padding does not count in offsets, so the next offset shows where it starts.
  void join(Buffer& buffer) {
    buffer.use_end = buffer.size;
    if (!held_) return;
    drop_padding(buffer.offset);
    buffer.consecutive = !buffer.after_damage || buffer.offset <= held_->offset + held_->size;
  }

  void drop_final_padding() {
    if (is_full_mode() && !queue_.loss_list.empty()) drop_padding(queue_.loss_list.back().offset);
  }

  void drop_padding(uint64_t end_offset) {
    if (!held_) return;
    const uint64_t padding = held_->offset + held_->size - end_offset;
    if (padding == 0 || padding > max_padding || padding >= held_->size) return;
    std::array<uint8_t, max_padding> bytes{};
    queues_.bytes_.read(held_->position + held_->size - padding, std::span(bytes).first(padding));
    if (bytes == decltype(bytes){}) held_->use_end = held_->size - padding;
  }

  void release_held() {
    if (held_) {
      if (queue_.trace_size == 0) surplus_ += held_->use_begin;
      cut_into_pieces(*held_);
      surplus_ += held_->size - held_->use_end;
      queues_.buffers_.push_back(*held_);
    }
    for (uint64_t i = 0; i < unused_.size(); ++i) queues_.buffers_.push_back(unused_[i]);
    unused_ = {};
  }

  void cut_into_pieces(Buffer& buffer) {
    uint64_t begin = buffer.use_begin;
    while (is_full_mode() && losses_passed_ < queue_.loss_list.size()) {
      const uint64_t loss = queue_.loss_list[losses_passed_].offset;
      const uint64_t end = std::max(loss - std::min(loss, buffer.offset), begin);
      if (end >= buffer.use_end) break;
      if (end == 0) buffer.consecutive = false;
      add_piece(buffer, std::exchange(begin, end), end);
      end_stretch(true);
      ++losses_passed_;
      follows_loss_ = true;
    }
    add_piece(buffer, begin, buffer.use_end);
  }

  void add_piece(const Buffer& buffer, uint64_t begin, uint64_t end) {
    if (begin == end) return;
    if (!buffer.consecutive) end_stretch(false);
    if (stretch_.size == 0) {
      stretch_.reference = buffer.reference;
      stretch_.pieces.first = queues_.pieces_.size();
      first_buffer_nr_ = buffer.number;
    }
    queues_.pieces_.push_back({buffer.position + begin, end - begin, stretch_.size,
                               queue_.trace_size, buffer.reference, buffer.number, first_buffer_nr_,
                               losses_passed_, surplus_,
                               std::exchange(follows_loss_, false) && !buffer.after_damage});
    ++stretch_.pieces.count;
    stretch_.size += end - begin;
    queue_.trace_size += end - begin;
  }

  void end_stretch(bool in_loss) {
    stretch_.ends_in_loss = in_loss;
    if (stretch_.size != 0) queues_.stretches_.push_back(stretch_);
    stretch_ = {};
  }

  Queues& queues_;
  Queue& queue_;
  const Settings& settings_;
  std::optional<Buffer> held_;  // The last with a part in use.
  Table<Buffer> unused_;        // Those that came after it.
  Stretch stretch_{};
  uint64_t first_buffer_nr_ = 0;
  size_t losses_passed_ = 0;
  uint64_t surplus_ = 0;
  bool follows_loss_ = false;
};

uint64_t Queues::add(uint32_t idx, Buffer buffer) {
  if (!indices_.contains(idx)) max_queues.check(indices_.size() + 1);
  indices_.insert(idx);
  buffer.number = arrival_count_++;
  arrivals_.add(idx, bytes_of(buffer));
  return buffer.number;
}

void Queues::add(const Loss& loss) {
  max_losses.check(losses_.size() + 1);
  losses_.push_back(loss);
}

void Queues::lay_out(const Settings& settings) {
  const auto owner = [&](const auto& place) {
    return settings.has(iptng_perf_is_per_cpu) ? place.cpu : place.tid;
  };
  std::ranges::sort(losses_, {}, [&](const Loss& at) { return std::pair(owner(at), at.offset); });

  arrivals_.finish();
  Sorter::Cursor arrivals(arrivals_);
  for (auto item = arrivals.next(); item;) {
    const auto first = value_in<Buffer>(item->bytes);
    Queue& queue = queues_.emplace_back();
    queue.idx = static_cast<uint32_t>(item->key);
    queue.cpu = first.cpu;
    queue.tid = first.tid;
    queue.pid = -1;
    queue.loss_list = {std::ranges::lower_bound(losses_, owner(queue), {}, owner),
                       std::ranges::upper_bound(losses_, owner(queue), {}, owner)};
    queue.losses = queue.loss_list.size();

    Layout layout(*this, queue, settings);
    for (; item && item->key == queue.idx; item = arrivals.next()) {
      layout.add(value_in<Buffer>(item->bytes));
    }
    layout.finish();
  }
  arrivals_ = {};
}

uint64_t Queues::find(Rows pieces, uint64_t Piece::*start, uint64_t offset) const {
  const auto is_passed = [&](const Piece& piece) { return piece.*start <= offset; };
  return pieces_.partition_point(pieces, is_passed) - 1;
}

void Queues::read(Rows pieces, uint64_t Piece::*start, uint64_t offset,
                  std::span<uint8_t> bytes) const {
  for (uint64_t index = find(pieces, start, offset); !bytes.empty(); ++index) {
    const Piece piece = pieces_[index];
    const uint64_t skipped = offset - piece.*start;
    const size_t count = std::min<uint64_t>(bytes.size(), piece.size - skipped);
    bytes_.read(piece.position + skipped, bytes.first(count));
    bytes = bytes.subspan(count);
    offset += count;
  }
}

uint64_t Queues::piece_at(const Queue& queue, uint64_t offset) const {
  return find(queue.pieces, &Piece::queue_offset, offset) - queue.pieces.first;
}

void Queues::read(const Queue& queue, uint64_t offset, std::span<uint8_t> bytes) const {
  read(queue.pieces, &Piece::queue_offset, offset, bytes);
}

size_t Queues::read(const Stretch& stretch, uint64_t offset, std::span<uint8_t> bytes) const {
  if (offset >= stretch.size) return 0;
  bytes = bytes.first(std::min<uint64_t>(bytes.size(), stretch.size - offset));
  read(stretch.pieces, &Piece::offset, offset, bytes);
  return bytes.size();
}

// Pieces do not start on pages, so several can be joined only by copying them.
MappedBytes Queues::map(const Stretch& stretch) const {
  if (stretch.pieces.count == 1) {
    return bytes_.map(pieces_[stretch.pieces.first].position, stretch.size);
  }
  File copy = File::temporary();
  std::vector<uint8_t> bytes(std::min<uint64_t>(stretch.size, 1 << 20));
  while (const size_t count = read(stretch, copy.size(), bytes)) {
    copy.append(ByteSpan(bytes).first(count));
  }
  return copy.map(0, copy.size());
}

}  // namespace iptng::recording
