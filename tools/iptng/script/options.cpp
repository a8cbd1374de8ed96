// The command line of iptng script, which is that of perf script.
#include "iptng/common_options.hpp"
#include "iptng/script/settings.hpp"

namespace iptng::tools {
namespace {

using script::Settings;

// As in perf, these add to each other from left to right. The first ends the default.
void add_letters(Settings& settings, std::string_view letters) {
  if (letters.empty()) return;
  if (!std::exchange(settings.has_letters, true))
    settings.itrace = {.decoding = settings.itrace.decoding};
  settings.itrace.add(letters);
}

void add_content_options(CLI::App& options, Settings& settings) {
  options.add_option("--itrace", "What to print, in perf's letters (cepwxoI)")
      ->each(checked([&](std::string_view text) { add_letters(settings, text); }))
      ->expected(0, 1)
      ->trigger_on_parse()
      ->type_name("LETTERS");
  options.add_option("-F,--fields", "The fields to print; +FIELD and -FIELD change the default")
      ->each(checked([&](std::string_view text) { settings.fields.choose(text); }))
      ->trigger_on_parse()
      ->type_name("FIELD,...");

  const auto abbreviate = [&](std::string_view letters, std::string_view fields) {
    add_letters(settings, letters);
    settings.fields.choose(fields);
    settings.style.nanoseconds = true;
  };
  options
      .add_flag_callback(
          "--call-trace",
          [=, &settings] {
            abbreviate("cewp", "-ip,-addr,-event,-period,+callindent");
            settings.style.pads_files = true;
          },
          "List calls, indented by their depth")
      ->trigger_on_parse();
  options
      .add_flag_callback(
          "--call-ret-trace",
          [=] { abbreviate("crewp", "-ip,-addr,-event,-period,+callindent,+flags"); },
          "The same with returns")
      ->trigger_on_parse();
  options.add_flag("--insn-trace{raw}")
      ->description("List every instruction; =disasm disassembles them")
      ->each(checked([=](std::string_view form) {
        if (form != "raw" && form != "disasm") fail("expected raw or disasm");
        abbreviate("i0nse", form == "disasm" ? "+disasm,-event,-period" : "+insn,-event,-period");
      }))
      ->trigger_on_parse();
  options.add_flag("--no-itrace", settings.itrace.decoding.is_off,
                   "Decode no trace; list only what else was recorded");

  const auto add_header = [&](const std::string& name, Settings::Header header,
                              const std::string& help) {
    options.add_flag_callback(
        name, [&settings, header] { settings.header = header; }, help);
  };
  add_header("--header", Settings::Header::first,
             "Start with the machine, the command and the events");
  add_header("--header-only", Settings::Header::alone, "Print only that");
}

void add_record_options(CLI::App& options, Settings& settings) {
  using enum perf::RecordType;
  const std::array<std::pair<std::string, std::vector<perf::RecordType>>, 8> kinds = {
      {{"task", {comm, fork, exit}},
       {"mmap", {mmap, mmap2}},
       {"switch", {context_switch, context_switch_cpu_wide}},
       {"lost", {lost}},
       {"bpf", {ksymbol, bpf_event}},
       {"text-poke", {ksymbol, text_poke}},
       {"cgroup", {cgroup}},
       {"namespace", {namespaces}}}};
  for (const auto& kind : kinds) {
    const auto show = [&settings, types = kind.second] {
      settings.records.insert(types.begin(), types.end());
    };
    options.add_flag_callback("--show-" + kind.first + "-events", show)
        ->group("Records of the sideband");
  }
}

void add_list(CLI::App& options, const std::string& name, script::Filter::Names& names,
              const std::string& help, const std::string& group) {
  options.add_option(name)
      ->description(help)
      ->each(checked([&names](std::string_view text) { script::Filter::add_names(text, names); }))
      ->take_all()
      ->type_name("NAME,...")
      ->group(group);
}

void add_line_filters(CLI::App& options, Settings& settings) {
  const std::string group = "Which lines";
  add_list(options, "-c,--comms", settings.filter.comms, "Of threads with these names", group);
  add_list(options, "--dsos", settings.filter.files, "Whose ip is in these files", group);
  add_list(options, "-S,--symbols", settings.filter.symbols,
           "Whose ip is in these functions, or is one of these addresses", group);
  options
      .add_option("--addr-range", settings.filter.address_range, "Those addresses start N bytes")
      ->type_name("N")
      ->group(group);
  add_list(options, "--graph-function", settings.graph_functions,
           "From the calls of these functions to their returns", group);
}

void add_style_options(CLI::App& options, Settings& settings) {
  const std::string group = "How they look";
  script::Style& style = settings.style;
  const auto add = [&](const std::string& name, bool& flag, const std::string& help) {
    return options.add_flag(name, flag, help)->group(group);
  };
  add("--ns", style.nanoseconds, "Print times with nine decimals");
  add("--json", style.json, "Print JSON Lines")->excludes("--header")->excludes("--header-only");
  add("--xed", style.disassembles, "Disassemble instructions, in place of their bytes");
  add("--inline,!--no-inline", style.shows_inlined, "Show inlined functions in call chains");
  add("--full-source-path", style.has_full_paths, "Keep the folders in srcline");
  add("--no-demangle,!--demangle", style.keeps_mangling, "Print names as they are in the file");
  add("-G,--hide-call-graph", style.hides_call_chains,
      "Leave out the call chains that were recorded");
  options.add_option("--max-stack", style.max_frames, "Print only N of their frames")
      ->type_name("N")
      ->group(group);
  add_list(options, "--stop-bt", style.last_frames, "End call chains with these functions", group);
  options.add_option("--max-blocks", style.max_blocks, "Print only N blocks of brstackinsn")
      ->type_name("N")
      ->group(group);
  options
      .add_flag_callback(
          "--reltime",
          [&] {
            settings.times = Settings::Times::since_first_line;
            settings.is_time_relative = true;
          },
          "Print the time since the first line")
      ->group(group);
  options
      .add_flag_callback(
          "--deltatime", [&] { settings.times = Settings::Times::since_last_line; },
          "Print the time since the line before")
      ->excludes("--reltime")
      ->group(group);
}

void refuse_perfs_others(CLI::App& options) {
  constexpr std::string_view for_programs = "read the lines of --json, or use iptng/perf-data.h";
  constexpr std::string_view for_kernels =
      "the kernel is found by its build id; see --symfs and --buildid-dir";
  constexpr std::array<std::pair<std::string_view, std::string_view>, 13> refused = {
      {{"-s,--script", for_programs},
       {"-g,--gen-script", for_programs},
       {"-l,--list", for_programs},
       {"--dlfilter", for_programs},
       {"--dlarg", for_programs},
       {"--list-dlfilters", for_programs},
       {"-D,--dump-raw-trace",
        "`iptng extract` and ptdump list the packets, and --show-*-events the records"},
       {"--show-round-events", "records are always put in order of time"},
       {"--per-event-dump", "choose an event with --itrace, and a file with -o"},
       {"--switch-on", "use --time or --graph-function"},
       {"--switch-off", "use --time or --graph-function"},
       {"-k,--vmlinux", for_kernels},
       {"--kallsyms", for_kernels}}};
  for (const auto& option : refused) {
    const auto refuse = [option](const std::string& /*value*/) {
      throw Failure(fmt::format("{} is not supported; {}",
                                option.first.substr(option.first.rfind("--")), option.second),
                    2);
    };
    options.add_flag(std::string(option.first))->each(refuse)->trigger_on_parse()->group("");
  }
}

void add_script_options(CLI::App& options, Settings& settings) {
  add_content_options(options, settings);
  options.add_flag("-f,--force")
      ->description("Does nothing; perf script needs it for another user's file");
  add_record_options(options, settings);
  add_line_filters(options, settings);
  add_style_options(options, settings);
  refuse_perfs_others(options);
  options.footer(
      "Letters: b branches, c calls, r returns, iN[i|t|ns|us|ms] instructions, y cycles, e[-o][-l] "
      "errors,\n"
      "  x transactions, w PTWRITE, p power, o PEBS, I events, gN call chains, lN last branches,\n"
      "  G and L the same for other events, sN skip, A approximate IPC, Z timeless, q and qq "
      "quick.\n"
      "Fields: " +
      script::field_names() + ".");
}

}  // namespace

Subcommand add_script(CLI::App& app) {
  return add_subcommand(app, "script",
                        "List branches, instructions and events, as perf script does.",
                        add_script_options, script::run);
}

}  // namespace iptng::tools
