// iptng: records and decodes Intel PT traces. This file has the top of the command line.
#include "analysis/text.hpp"
#include "iptng/bundles.hpp"
#include "iptng/common_options.hpp"
#include "iptng/diff.hpp"
#include "iptng/info.hpp"

namespace iptng::tools {
namespace {

void add_info_options(CLI::App& options, InfoSettings& settings) {
  options.add_flag("--buffers", settings.buffers, "List the buffers of each queue");
  add_input_options(options, settings.input);
}

void add_extract_options(CLI::App& options, ExtractSettings& settings) {
  options.add_option("-o,--output", settings.folder, "Write into DIR, not the current folder")
      ->type_name("DIR");
  auto* const lldb =
      options.add_flag("--lldb", settings.is_for_lldb, "Write a bundle for LLDB's `trace load`");
  options
      .add_flag("--split", settings.splits_buffers, "A file for each buffer, not for each queue")
      ->excludes(lldb);
  options
      .add_flag("--no-code", settings.omits_code, "Copy no binaries; ptxed reads this machine's")
      ->excludes(lldb);
  add_recording_options(options, settings.input);
}

void add_archive_options(CLI::App& options, ArchiveSettings& settings) {
  options
      .add_option("-o,--output", settings.output,
                  "The file to write, or - for a pipe (perf.data.tar.zst)")
      ->type_name("FILE");
  add_recording_options(options, settings.input);
}

Subcommand add_diff(CLI::App& app) {
  const auto settings = std::make_shared<DiffSettings>();
  CLI::App& options =
      *app.add_subcommand("diff", "Find where two runs of a program first went different ways.");
  options.add_option("A", settings->input.file, "A perf.data file, directory or archive")
      ->required()
      ->type_name("FILE");
  options.add_option("B", settings->second_file, "Another")->required()->type_name("FILE");
  add_function_option(options, settings->scope.functions, "Start at the first call of NAME");
  options.add_flag("--all", settings->scope.has_runtime,
                   "Also compare inside the C library, the dynamic linker and the kernel");
  options
      .add_flag("--profile", settings->compares_profiles,
                "List the functions whose counts differ most")
      ->excludes("--function")
      ->excludes("--all");
  options.add_flag("--json", settings->json, "Print JSON");
  add_replay_options(options, *settings);
  add_code_options(options, settings->input);
  options.add_flag("-q,--quiet", settings->input.quiet, "Show no progress")->group("Input");
  return {&options, [settings](const Program& program) { return run_diff(program, *settings); }};
}

// Ends a complaint about a word that is none of `known`.
[[noreturn]] void refuse_word(const std::string& complaint, std::string_view word,
                              const std::vector<std::string>& known, const std::string& command) {
  const auto distance = [&](const std::string& each) {
    return word.size() > 2 && each.starts_with(word)
               ? 1
               : analysis::letters_apart(word.substr(0, 100), each);
  };
  const std::string nearest = std::ranges::min(known, {}, distance);
  const std::string advice = distance(nearest) <= std::min<size_t>(word.size() / 3, 3)
                                 ? fmt::format("did you mean '{}'? See", nearest)
                                 : "see";
  throw Failure(fmt::format("{} '{}'; {} `{} --help`", complaint, word, advice, command), 2);
}

// CLI11 would only say that a subcommand is missing, or list all that it has not understood.
void refuse_unknown_words(const CLI::App& app) {
  const auto given = app.get_subcommands();
  const CLI::App& scope = given.empty() ? app : *given.front();
  std::vector<std::string> known;
  for (const std::string& word : scope.remaining()) {
    if (given.empty() && !word.starts_with('-')) {
      for (const CLI::App* each : app.get_subcommands({})) known.push_back(each->get_name());
      refuse_word("there is no subcommand", word, known, "iptng");
    }
    if (!word.starts_with('-') || word == "-" || word == "--") continue;
    for (const CLI::Option* option : scope.get_options()) {
      for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
    }
    refuse_word(scope.get_name() + " has no option", word.substr(0, word.find('=')), known,
                given.empty() ? "iptng" : "iptng " + scope.get_name());
  }
}

int exit_status = 0;

void dispatch(const Program& program) {
  CLI::App app("Work with Intel Processor Trace recordings.", "iptng");
  app.set_version_flag("--version", "iptng " IPTNG_VERSION);
  app.require_subcommand(1);
  const std::array<std::vector<Subcommand>, 4> groups = {
      {{add_record(app),
        add_subcommand(app, "info", "Show what was recorded, and which binaries are found.",
                       add_info_options, run_info),
        add_script(app)},
       add_call_subcommands(app),
       add_count_subcommands(app),
       {
           add_diff(app),
           add_subcommand(app, "archive",
                          "Pack a recording with its binaries, for another machine.",
                          add_archive_options, run_archive),
           add_subcommand(app, "extract",
                          "Write a recording's trace and sideband for ptdump, ptxed or LLDB.",
                          add_extract_options, run_extract),
       }}};

  // CLI11 allows no colon in a name, and ptxed's address filters have one.
  std::vector<std::string> words(program.arguments.rbegin(), program.arguments.rend());
  const bool runs_program = !words.empty() && words.back() == "record";
  for (std::string& word : words) {
    if (word.starts_with("--filter:addr") && !runs_program) word[word.find(':')] = '-';
  }
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) refuse_unknown_words(app);
    exit_status = app.exit(error) == 0 ? 0 : 2;
    return;
  }
  for (const std::vector<Subcommand>& group : groups) {
    for (const Subcommand& subcommand : group) {
      if (subcommand.options->parsed()) exit_status = subcommand.run(program);
    }
  }
}

}  // namespace
}  // namespace iptng::tools

int main(int argc, char** argv) {
  const int failure = iptng::tools::run_program(argc, argv, iptng::tools::dispatch);
  return failure != 0 ? failure : iptng::tools::exit_status;
}
