// Which errors perf keeps quiet about.
//
// perf reports missing code until it has known for two errors that the file cannot be opened. It
// usually learns that from the first error, and so reports two. It reports one if it has tried the
// file before: for the kernel, and when it searches a process for an ELF file to pick its vDSO.
//
// This is the one thing that a queue learns from the others, and it moves the queue's time. But a
// file that is silent stays so. Decoding threads can therefore go on once it is, and before that
// they stop and leave the error to the merge, which sees all errors in order.
#pragma once

#include <mutex>

#include "recording/recording.hpp"

namespace iptng::replay {

class MissingFiles {
 public:
  // All of a process's anonymous memory is one file to perf: it has a pid, and no binary.
  using File = std::pair<const recording::Binary*, int32_t>;

  explicit MissingFiles(const recording::Recording& recording) : recording_(recording) {}

  // Nothing if an error in `mapping`, which may be null, is always reported.
  [[nodiscard]] std::optional<File> file_of(const recording::Mapping* mapping, int32_t pid) const {
    if (mapping == nullptr) return std::nullopt;
    const recording::Binary& binary = recording_.binaries.look_up(*mapping);
    if (binary.is_found() || binary.kind == Kind::kernel_stubs) return std::nullopt;
    return binary.kind == Kind::anonymous ? File{nullptr, pid} : File{&binary, 0};
  }

  [[nodiscard]] bool is_silent(const File& file) const {
    const std::lock_guard lock(mutex_);
    const auto known = attempts_.find(file);
    return known != attempts_.end() && known->second >= reported_attempts;
  }

  // Counts an error that comes after so many records. Returns whether it is silent.
  bool count_error(const File& file, uint64_t records) {
    const recording::Binary* const binary = file.first;
    const bool was_tried =
        binary != nullptr &&
        (binary->kind == Kind::kernel ||
         recording_.timeline.early_attempt_on(*binary).value_or(UINT64_MAX) <= records);
    const std::lock_guard lock(mutex_);
    return ++attempts_.try_emplace(file, was_tried).first->second > reported_attempts;
  }

 private:
  using Kind = recording::Binary::Kind;

  static constexpr uint64_t reported_attempts = 2;

  const recording::Recording& recording_;
  mutable std::mutex mutex_;
  std::map<File, uint64_t> attempts_;
};

}  // namespace iptng::replay
