#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <ctime>
#include <filesystem>
#include <set>

#include "bundle/archive.hpp"
#include "symbols/debug_file.hpp"

namespace iptng::bundle {
namespace {

using recording::PackedCode;

static_assert(std::string_view(PackedCode::binary_file) == symbols::packed::binary);

class TarWriter {
 public:
  explicit TarWriter(const std::function<void(std::string_view)>& write) : write_(write) {
    if (!tar_) throw std::bad_alloc();
    check(archive_write_set_format_pax_restricted(tar_.get()));
    check(archive_write_add_filter_zstd(tar_.get()));
    check(archive_write_set_bytes_per_block(tar_.get(), 0));
    check(archive_write_open(tar_.get(), this, nullptr, pass_on, nullptr));
  }

  void add_text(const std::string& name, std::string_view text) {
    start(name, text.size());
    check(archive_write_data(tar_.get(), text.data(), text.size()));
  }

  void add(const std::string& name, const File& file) {
    constexpr uint64_t step = 1 << 20;
    start(name, file.size());
    for (uint64_t done = 0; done < file.size(); done += step) {
      const std::vector<uint8_t> bytes = file.read(done, std::min(step, file.size() - done));
      check(archive_write_data(tar_.get(), bytes.data(), bytes.size()));
    }
  }

  void close() { check(archive_write_close(tar_.get())); }

 private:
  // An exception must not pass through libarchive.
  static la_ssize_t pass_on(archive* /*tar*/, void* context, const void* bytes, size_t size) {
    auto& self = *static_cast<TarWriter*>(context);
    try {
      self.write_({static_cast<const char*>(bytes), size});
      return static_cast<la_ssize_t>(size);
    } catch (...) {
      self.failure_ = std::current_exception();
      return -1;
    }
  }

  void check(la_ssize_t status) const {
    if (failure_) std::rethrow_exception(failure_);
    if (status < 0) throw Failure(fmt::format("cannot pack: {}", archive_error_string(tar_.get())));
  }

  void start(const std::string& name, uint64_t size) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    if (!entry) throw std::bad_alloc();
    archive_entry_set_pathname(entry.get(), (std::string(archive_root) + name).c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0600);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(size));
    archive_entry_set_mtime(entry.get(), std::time(nullptr), 0);
    check(archive_write_header(tar_.get(), entry.get()));
  }

  const std::function<void(std::string_view)>& write_;
  std::exception_ptr failure_;
  std::unique_ptr<archive, int (*)(archive*)> tar_{archive_write_new(), archive_write_free};
};

class Packer {
 public:
  Packer(const recording::Recording& recording, const recording::CodeFolders& folders,
         const std::function<void(std::string_view)>& write)
      : recording_(recording), binaries_(recording.binaries), folders_(folders), tar_(write) {}

  // The trace comes last, so that an archive which is cut short still has the code for its start.
  Packed run() {
    tar_.add_text(PackedCode::version_file, fmt::format("{}\n", PackedCode::version));
    bool has_generated_code = false;
    for (size_t index = 0; index < binaries_.size(); ++index) {
      const recording::Binary& binary = binaries_.look_up(index);
      has_generated_code |= binary.kind == recording::Binary::Kind::anonymous;
      add_binary(binary);
    }
    add_kernel();
    if (has_generated_code) add_perf_maps();
    const std::string& directory = binaries_.recording_folder();
    for (unsigned number = 0; !directory.empty(); ++number) {
      const std::string name = fmt::format("data.{}", number);
      if (!add_if_there(name, fmt::format("{}/{}", directory, name))) break;
    }
    tar_.add("data", recording_.contents.bytes.file());
    tar_.close();
    return std::move(packed_);
  }

 private:
  bool add_if_there(const std::string& name, const std::string& path) {
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return false;
    try {
      const File file = File::open(path);
      if (file.size() != 0) {
        tar_.add(name, file);
      } else {  // A file in /proc has no size until it is read.
        tar_.add(name, File::copy_of(path));
      }
    } catch (const Failure& failure) {
      throw Failure(fmt::format("{}: {}", path, failure.what()));
    }
    return true;
  }

  void add_binary(const recording::Binary& binary) {
    // A recording of only user code still lists the kernel and its modules.
    const bool may_have_run = binary.is_kernel == 0 || recording_.has(iptng_perf_has_kernel);
    if (!binary.has_file() || !may_have_run) return;
    if (!binary.is_found()) {
      const bool has_changed = binary.status == iptng_perf_changed;
      if (binary.is_kernel != 0 || *binary.name != '[' || binary.kind == Kind::vdso) {
        packed_.warnings.push_back(
            fmt::format("{} is left out: it {}", binary.name,
                        has_changed ? "has changed since the recording" : "is not found"));
      }
      return;
    }
    if (binary.kind == Kind::bpf || binary.path == binaries_.kcore()) return;

    const std::string folder = PackedCode::binary_folder(binary.name, binary.build_id);
    if (!folders_in_use_.insert(folder).second) return;
    if (*binary.doubt != '\0') tar_.add_text(folder + PackedCode::doubt_file, binary.doubt);
    add_if_there(folder + PackedCode::binary_file, binary.path);
    ++packed_.binaries;

    symbols::Binary names({binary.path, binary.name, folders_.symfs, folders_.build_id_cache});
    for (const auto& [name, path] : names.debug_files()) {
      if (add_if_there(folder + name, path)) ++packed_.debug_files;
    }
    if (const auto missing = names.missing_debug_files(); !missing.empty()) {
      packed_.warnings.push_back(
          fmt::format("{} lacks {} of its debug files, which are not found; the first is {}",
                      binary.name, missing.size(), missing.front()));
    }
  }

  // In kcore_dir, a list must be of the boot that was traced.
  void add_kernel() {
    if (!recording_.has(iptng_perf_has_kernel)) return;
    const bool has_kcore = add_if_there("kcore_dir/kcore", binaries_.kcore());
    if (has_kcore) ++packed_.binaries;
    add_if_there(has_kcore && binaries_.kallsyms_shift() == 0 ? "kcore_dir/kallsyms"
                                                              : PackedCode::kallsyms_file,
                 binaries_.kallsyms());
  }

  void add_perf_maps() {
    std::set<int32_t> pids;
    recording::Sideband::Cursor cursor(recording_.contents.sideband);
    while (const recording::Entry* entry = cursor.next()) {
      if (const auto* mmap = entry->as<perf::Mmap>()) {
        pids.insert(static_cast<int32_t>(mmap->thread.pid));
      } else if (const auto* fork = entry->as<perf::Fork>()) {
        pids.insert(static_cast<int32_t>(fork->thread.pid));
      }
    }
    for (const int32_t pid : pids) {
      add_if_there(PackedCode::perf_map_file(pid), binaries_.perf_map_of(pid));
    }
  }

  using Kind = recording::Binary::Kind;

  const recording::Recording& recording_;
  const recording::Binaries& binaries_;
  const recording::CodeFolders& folders_;
  TarWriter tar_;
  std::set<std::string> folders_in_use_;
  Packed packed_;
};

}  // namespace

Packed pack(const recording::Recording& recording, const recording::CodeFolders& folders,
            const std::function<void(std::string_view)>& write) {
  return Packer(recording, folders, write).run();
}

}  // namespace iptng::bundle
