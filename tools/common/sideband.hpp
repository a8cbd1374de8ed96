// The --sb and --pevent options, and the libipt-sb session that they describe.
#pragma once

#include <intel-pt.h>
#include <libipt-sb.h>

#include <functional>
#include <string>
#include <vector>

#include "common/options.hpp"
#include "common/output.hpp"

namespace iptng::tools {

// How to read one sideband file. The pointers in `config` are not yet filled in.
struct PeventSettings {
  PeventSettings();

  pt_sb_pevent_config config{};
  std::vector<pev_sample_type> sample_types;
  std::optional<std::string> sysroot;
  std::optional<std::string> vdso_x64;
  std::optional<std::string> vdso_x32;
  std::optional<std::string> vdso_ia32;
};

class SidebandOptions {
 public:
  struct File {
    FileRange range;
    bool primary;
    size_t changes_before;  // How many settings the command line has ahead of it.
  };

  // Adds the options that ptdump and ptxed share. They refer to this object.
  void add_to(Options& options, const Options::Handler& take_kcore);

  void add_file(std::string_view range, bool primary);
  [[nodiscard]] const std::vector<File>& files() const { return files_; }

  // A file takes the settings named before it. Those behind the last file would then be of no use,
  // so they are defaults for all files.
  [[nodiscard]] PeventSettings settings_for(const File& file) const;

  uint32_t print_flags = 0;
  bool show_warnings = false;
  bool show_switches = false;

 private:
  void add_print_options(Options& options);
  void add_settings(Options& options);
  void add_sample_type(std::string_view text);

  std::vector<File> files_;
  std::vector<std::function<void(PeventSettings&)>> changes_;
};

// Records, problems and context switches are printed in step with `output`.
class Sideband {
 public:
  // Loads the files. `iscache` may be null.
  Sideband(const SidebandOptions& options, pt_image_section_cache* iscache, Output& output);
  Sideband(const Sideband&) = delete;
  Sideband& operator=(const Sideband&) = delete;

  // The code that every process has. Fill it before start().
  [[nodiscard]] pt_image* kernel_image() const { return pt_sb_kernel_image(session_.get()); }

  void start();

  // Prints the records up to a time, without applying them.
  void dump(uint64_t tsc);

  // Applies the records up to an event. Returns the image to switch to, if any.
  pt_image* apply(const pt_event& event);

 private:
  void load(const SidebandOptions::File& file);
  static int report(int code, const char* file, uint64_t offset, void* self);

  const SidebandOptions& options_;
  Output& output_;
  Owned<pt_sb_session, pt_sb_free> session_;
};

}  // namespace iptng::tools
