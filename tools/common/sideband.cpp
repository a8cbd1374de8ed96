// libipt-sb prints to a FILE, so the listing is flushed before each call, and the notifiers print
// to `stdout` too.
#include "common/sideband.hpp"

#include <cinttypes>
#include <cstddef>

#include "common/trace.hpp"

namespace iptng::tools {
namespace {

int print_switch(const pt_sb_context* context, void*) {
  std::printf("[context: %s]\n", pt_image_name(pt_sb_ctx_image(context)));
  return 0;
}

const char* c_string(const std::optional<std::string>& text) {
  return text ? text->c_str() : nullptr;
}

// The storage of a pev_sample_config, whose last member has no fixed length.
std::vector<std::byte> sample_table(std::span<const pev_sample_type> types) {
  constexpr size_t start = offsetof(pev_sample_config, stypes);
  std::vector<std::byte> table(sizeof(pev_sample_config) + types.size_bytes());
  table[offsetof(pev_sample_config, nstypes)] = static_cast<std::byte>(types.size());
  const auto bytes = std::as_bytes(types);
  std::copy(bytes.begin(), bytes.end(), table.begin() + start);
  return table;
}

}  // namespace

Sideband::Sideband(const SidebandOptions& options, pt_image_section_cache* iscache, Output& output)
    : options_(options), output_(output), session_(pt_sb_alloc(iscache)) {
  pt_sb_notify_error(session_.get(), report, this);
  if (options.show_switches) pt_sb_notify_switch(session_.get(), print_switch, nullptr);
  for (const auto& file : options.files()) load(file);
}

void Sideband::load(const SidebandOptions::File& file) {
  // An empty file is in order: it is what a CPU that had nothing to report leaves.
  const auto& [path, from, to] = file.range;
  if (const uint64_t size = InputFile::regular(path).size(); from > size) {
    fail_beyond_end(path, from, size);
  }

  const PeventSettings settings = options_.settings_for(file);
  std::vector<std::byte> table = sample_table(settings.sample_types);
  pt_sb_pevent_config config = settings.config;
  config.filename = path.c_str();
  config.begin = from;
  config.end = to.value_or(0);
  config.primary = file.primary;
  config.sysroot = c_string(settings.sysroot);
  config.vdso_x64 = c_string(settings.vdso_x64);
  config.vdso_x32 = c_string(settings.vdso_x32);
  config.vdso_ia32 = c_string(settings.vdso_ia32);
  if (!settings.sample_types.empty()) {
    config.sample_config = reinterpret_cast<pev_sample_config*>(table.data());
  }
  if (const int status = pt_sb_alloc_pevent_decoder(session_.get(), &config); status < 0) {
    fail("error loading {}: {}", path, error_text(status));
  }
}

int Sideband::report(int code, const char* file, uint64_t offset, void* self) {
  const bool error = code < 0;
  if (error || static_cast<Sideband*>(self)->options_.show_warnings) {
    std::printf(
        "[%s:%016" PRIx64 " sideband %s: %s]\n", file, offset, error ? "error" : "warning",
        error ? pt_errstr(pt_errcode(code)) : pt_sb_errstr(static_cast<pt_sb_error_code>(code)));
  }
  return 0;
}

void Sideband::start() {
  output_.flush();
  pt_sb_init_decoders(session_.get());
}

void Sideband::dump(uint64_t tsc) {
  if (options_.files().empty()) return;
  output_.flush();
  pt_sb_dump(session_.get(), stdout, options_.print_flags, tsc);
}

pt_image* Sideband::apply(const pt_event& event) {
  if (options_.files().empty()) return nullptr;
  output_.flush();
  pt_image* image = nullptr;
  pt_sb_event(session_.get(), &image, &event, sizeof event, stdout, options_.print_flags);
  return image;
}

}  // namespace iptng::tools
