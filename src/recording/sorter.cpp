#include "recording/sorter.hpp"

#include <functional>

namespace iptng::recording {
namespace {

constexpr size_t batch_memory = 8 << 20;
constexpr size_t cursor_memory = 8 << 20;

}  // namespace

void Sorter::add(uint64_t key, ByteSpan first, ByteSpan second) {
  const size_t size = first.size() + second.size();
  if (batch_.size() + size > batch_memory) write_run();
  labels_.push_back({key, static_cast<uint32_t>(batch_.size()), static_cast<uint32_t>(size)});
  batch_.insert(batch_.end(), first.begin(), first.end());
  batch_.insert(batch_.end(), second.begin(), second.end());
}

void Sorter::finish() {
  write_run();
  labels_.shrink_to_fit();
  batch_.shrink_to_fit();
}

void Sorter::write_run() {
  if (!std::ranges::is_sorted(labels_, {}, &Label::key)) {
    std::ranges::sort(labels_, {}, [](const Label& at) { return std::pair(at.key, at.offset); });
  }
  const uint64_t start = spool_.size();
  for (const Label& label : labels_) {
    spool_.append(bytes_of(label));
    spool_.append(ByteSpan(batch_).subspan(label.offset, label.size));
  }
  runs_.push_back({start, spool_.size() - start});
  labels_.clear();
  batch_.clear();
}

Sorter::Cursor::Cursor(const Sorter& sorter) {
  for (const Rows& run : sorter.runs_) {
    const size_t window = std::clamp<size_t>(cursor_memory / sorter.runs_.size(), 512, 64 << 10);
    runs_.push_back({run, {sorter.spool_, window}});
    enqueue(runs_.size() - 1);
  }
}

void Sorter::Cursor::enqueue(size_t run) {
  auto& [unread, window] = runs_[run];
  if (unread.count == 0) return;
  heap_.emplace_back(value_in<Label>(window.at(unread.first, sizeof(Label))).key, run);
  std::ranges::push_heap(heap_, std::greater{});
}

std::optional<Sorter::Item> Sorter::Cursor::next() {
  if (const auto run = std::exchange(last_, std::nullopt)) enqueue(*run);
  if (heap_.empty()) return std::nullopt;
  std::ranges::pop_heap(heap_, std::greater{});
  last_ = heap_.back().second;
  heap_.pop_back();

  auto& [unread, window] = runs_[*last_];
  const auto label = value_in<Label>(window.at(unread.first, sizeof(Label)));
  const uint64_t start = unread.first + sizeof label;
  unread = {start + label.size, unread.count - sizeof label - label.size};
  return Item{label.key, window.at(start, label.size)};
}

}  // namespace iptng::recording
