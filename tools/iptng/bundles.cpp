#include "iptng/bundles.hpp"

#include <filesystem>

#include "bundle/archive.hpp"
#include "bundle/lldb.hpp"
#include "bundle/raw_files.hpp"
#include "iptng/error_summary.hpp"
#include "iptng/output_file.hpp"
#include "platform/shell.hpp"

namespace iptng::tools {
namespace {

std::string base_name(const InputSettings& input) {
  if (input.file == "-") return "perf.data";
  return (std::filesystem::absolute(input.file) / "").lexically_normal().parent_path().filename();
}

// The words as a shell takes them.
std::string line_of(const bundle::Words& words) {
  std::string line;
  for (const std::string& word : words) {
    line += (line.empty() ? "" : " ") + quoted_for_shell(word);
  }
  return line;
}

// Returns the exit status. What is left out counts as damage for --strict.
int report(const Program& program, const InputSettings& input,
           const recording::Recording& recording, const std::vector<std::string>& warnings) {
  report_doubts(program, recording, Doubts::of_all_code);
  analysis::Errors errors;
  const std::vector<std::string>& damage = recording.contents.damage.notes();
  errors.damage.insert(damage.begin(), damage.end());
  errors.damage.insert(warnings.begin(), warnings.end());
  return report_errors(program, input, errors);
}

// With many queues, each command would name as many files. So the options go to files of their own.
std::vector<std::string> extract_raw_files(const recording::Recording& recording,
                                           const ExtractSettings& settings, Output& output) {
  const std::string base = base_name(settings.input);
  bundle::NewFiles files(settings.folder);
  bundle::RawFiles raw =
      write_raw_files(recording, {base, settings.splits_buffers, !settings.omits_code}, files);
  std::string commands;
  for (const bundle::RawFiles::Trace& trace : raw.traces) {
    const std::string name = fmt::format("{}-options-idx{}.txt", base, trace.idx);
    files.append(name, line_of(raw.options_for(trace)) + '\n');
    const bundle::Words xargs = {"xargs", "-xa", files.path_of(name)};
    bundle::Words ptxed = raw.code;
    ptxed.insert(ptxed.end(), {"--event:tick", "--pt", trace.path});
    commands += fmt::format("{0} ptdump {1}\n{0} ptxed {2}\n", line_of(xargs),
                            line_of({trace.path}), line_of(ptxed));
  }
  files.complete();
  output.write(commands);
  return std::move(raw.warnings);
}

std::vector<std::string> extract_for_lldb(const recording::Recording& recording,
                                          const ExtractSettings& settings, Output& output) {
  bundle::NewFiles files(settings.folder);
  bundle::LldbBundle lldb =
      write_lldb_bundle(recording, base_name(settings.input) + "-lldb", files);
  files.complete();
  output.print("{}\n", line_of({"lldb", "-o", "trace load " + quoted_for_shell(lldb.path), "-o",
                                "thread trace dump instructions"}));
  return std::move(lldb.warnings);
}

}  // namespace

int run_extract(const Program& program, const ExtractSettings& settings) {
  const auto recording = open_recording(program, settings.input);
  Output output;
  const auto extract = settings.is_for_lldb ? extract_for_lldb : extract_raw_files;
  const std::vector<std::string> warnings = extract(*recording, settings, output);
  output.flush();
  return report(program, settings.input, *recording, warnings);
}

int run_archive(const Program& program, const ArchiveSettings& settings) {
  const auto recording = open_recording(program, settings.input);
  const std::string path =
      settings.output.empty() ? base_name(settings.input) + ".tar.zst" : settings.output;
  for (const std::string& input : files_of(settings.input, *recording)) {
    refuse_to_overwrite(path, input);
  }
  OutputFile file(path);
  file.refuse_terminal("an archive");

  uint64_t size = 0;
  const bundle::Packed packed =
      bundle::pack(*recording, settings.input.folders(), [&](std::string_view bytes) {
        file.output().write(bytes);
        size += bytes.size();
      });
  file.complete();
  if (!settings.input.quiet) {
    program.warn(
        fmt::format("packed the recording, {} binaries and {} debug files into {} ({:.1f} MiB)",
                    packed.binaries, packed.debug_files, path == "-" ? "standard output" : path,
                    static_cast<double>(size) / (1 << 20)));
  }
  return report(program, settings.input, *recording, packed.warnings);
}

}  // namespace iptng::tools
