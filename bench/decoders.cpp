// Times each layer of this library beside another libipt, turn by turn, on one trace.
#include <CLI/CLI.hpp>
#include <filesystem>
#include <fstream>
#include <map>

#include "common/input_file.hpp"
#include "common/values.hpp"
#include "counting.hpp"
#include "measure.hpp"

namespace iptng::bench {
namespace {

using tools::fail;

// Owns the files that an Input points into.
class Files {
 public:
  std::span<const uint8_t> load(const std::string& path) {
    auto [known, is_new] = files_.try_emplace(path, path);
    if (is_new) bytes_[path] = known->second.load();
    return bytes_[path];
  }

  // "FILE:OFFSET:SIZE:ADDRESS"
  Section section(const std::filesystem::path& folder, const std::string& text) {
    const tools::Numbered address(text);
    const tools::Numbered size(address.name);
    const tools::Numbered offset(size.name);
    if (!offset.number) fail("{}: expected FILE:OFFSET:SIZE:ADDRESS", text);
    const std::string path = folder / offset.name;
    const std::span<const uint8_t> file = load(path);
    if (*offset.number >= file.size()) tools::fail_beyond_end(path, *offset.number, file.size());
    const auto rest = file.subspan(*offset.number);
    return {path, *offset.number, *address.number, rest.first(std::min(*size.number, rest.size()))};
  }

 private:
  std::map<std::string, tools::InputFile> files_;
  std::map<std::string, std::span<const uint8_t>> bytes_;
};

struct Result {
  double peak = 0;
  Tally tally{};
  Times times{};
};
using Row = std::pair<Workload, std::array<Result, 2>>;

// Each round runs every row, so that a slow spell of the machine does not fall on one alone.
void time_rows(std::span<Row> rows, const std::array<Library, 2>& libraries, const Input& input,
               unsigned runs) {
  for (unsigned run = 0; run < runs; ++run) {
    for (Row& row : rows) {
      for (size_t i = 0; i < libraries.size(); ++i) {
        Result& result = row.second[i];
        result.times.add([&] { result.tally = row.first.run(libraries[i], input); });
      }
    }
  }
}

void print_row(const Row& row) {
  const auto& [ours, theirs] = row.second;
  fmt::print("{:13}{:>10}{:>20}{:>20}{:>9.2f}x{:>7.1f} / {:.1f}{}\n", row.first.name,
             ours.tally.items, ours.times.text(), theirs.times.text(),
             theirs.times.best() / ours.times.best(), ours.peak, theirs.peak,
             ours.tally == theirs.tally ? "" : "  THE RESULTS DIFFER");
}

void run(const tools::Program& program) {
  Input input;
  pt_config& config = input.config;
  pt_config_init(&config);
  std::string library = IPTNG_LIBRARY;
  std::string baseline;
  std::string trace;
  std::string list;
  std::string cpu = "none";
  std::vector<std::string> sections;
  std::vector<std::string> only;
  std::vector<std::string> names;
  for (const Workload& workload : workloads()) names.emplace_back(workload.name);
  names.emplace_back("edges");
  unsigned runs = 5;
  unsigned repeats = 0;

  CLI::App app("Times each layer of this library beside another libipt, from cold caches.");
  app.add_option("--baseline", baseline, "The path of the other libipt.so.2")->required();
  app.add_option("--library", library, "The path of ours")->capture_default_str();
  app.add_option("--pt", trace, "A raw trace")->required();
  app.add_option("--section", sections, "Its code, as FILE:OFFSET:SIZE:ADDRESS");
  app.add_option("--sections", list, "A file of such lines, with names relative to it")
      ->check(CLI::ExistingFile);
  app.add_option("--cpu", cpu, "FAMILY/MODEL[/STEPPING], for errata");
  app.add_option("--mtc-freq", config.mtc_freq);
  app.add_option("--nom-freq", config.nom_freq);
  app.add_option("--cpuid-0x15.eax", config.cpuid_0x15_eax);
  app.add_option("--cpuid-0x15.ebx", config.cpuid_0x15_ebx);
  app.add_option("--only", only, "The rows to measure")->check(CLI::IsMember(names));
  app.add_option("--runs", runs, "Runs on each library")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--repeat", repeats, "Only count the trace this many times over, on two threads")
      ->check(CLI::PositiveNumber);
  try {
    app.parse(std::vector<std::string>(program.arguments.rbegin(), program.arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    return fmt::print("{}", app.help());
  } catch (const CLI::ParseError& error) {
    fail("{}", error.what());
  }

  Files files;
  const std::span<const uint8_t> bytes = files.load(trace);
  if (bytes.empty()) tools::fail_beyond_end(trace, 0, 0);
  config.begin = const_cast<uint8_t*>(bytes.data());
  config.end = config.begin + bytes.size();
  const std::optional<pt_cpu> processor = tools::parse_cpu(cpu);
  if (!processor || (cpu != "none" && pt_cpu_errata(&config.errata, &*processor) < 0)) {
    fail("--cpu: {} is no processor with PT", cpu);
  }
  for (const std::string& text : sections) input.sections.push_back(files.section({}, text));
  std::ifstream lines(list);
  for (std::string line; std::getline(lines, line);) {
    if (CLI::detail::trim(line).empty()) continue;
    input.sections.push_back(files.section(std::filesystem::path(list).parent_path(), line));
  }

  const std::array libraries = {Library(library), Library(baseline)};
  if (repeats != 0) return time_threads(libraries[0], input, repeats, runs);
  const auto is_wanted = [&](std::string_view name, bool needs_code) {
    return !(needs_code && input.sections.empty()) &&
           (only.empty() || std::ranges::find(only, name) != only.end());
  };

  // Memory comes first, while this process has touched little that a child would inherit.
  std::vector<Row> rows;
  for (const Workload& workload : workloads()) {
    if (!is_wanted(workload.name, workload.needs_code)) continue;
    const auto peak = [&](size_t i) {
      return peak_mib([&] { workload.run(libraries[i], input); });
    };
    rows.push_back({workload, {{{peak(0)}, {peak(1)}}}});
  }
  fmt::print("{:13}{:>10}{:>20}{:>20}{:>10}  {}\n", "best / median", "items", "ours, ms",
             "baseline, ms", "speed-up", "peak MiB, ours / baseline");
  time_rows(rows, libraries, input, runs);
  for (const Row& row : rows) print_row(row);
  if (is_wanted("edges", true)) time_counting(libraries[0], libraries[1], input, runs);
}

}  // namespace
}  // namespace iptng::bench

int main(int argc, char** argv) { return iptng::tools::run_program(argc, argv, iptng::bench::run); }
