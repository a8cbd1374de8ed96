#include "pttc/compiler.hpp"

#include <set>

#include "common/program.hpp"
#include "pttc/directive.hpp"
#include "pttc/expectation.hpp"
#include "pttc/packets.hpp"
#include "pttc/sideband.hpp"
#include "pttc/source.hpp"
#include "pttc/text.hpp"

namespace iptng::pttc {
namespace {

std::string cpu_suffix(const pt_cpu& cpu) {
  if (cpu.vendor == pcv_unknown) return "";
  const std::string suffix = fmt::format("-cpu_{}_{}", cpu.family, cpu.model);
  return cpu.stepping == 0 ? suffix : fmt::format("{}_{}", suffix, cpu.stepping);
}

Labels code_labels(const Assembly& assembly) {
  if (!assembly.has_org) throw Mistake{reason::no_org, "add a line such as 'org 0x1000'"};

  Labels labels;
  const auto define = [&](const std::string& name, uint64_t value) {
    labels.define(name, {Label::Kind::code, value});
  };
  define("org", assembly.layout.origin);
  for (const auto& [name, address] : assembly.layout.labels) define(name, address);
  for (const auto& [name, section] : assembly.layout.sections) {
    define(fmt::format("section_{}_start", name), section.start);
    define(fmt::format("section_{}_vstart", name), section.vstart);
    define(fmt::format("section_{}_length", name), section.length);
  }
  return labels;
}

// Takes the lines of a source in order: first its directives, then its expected output.
class Compiler {
 public:
  Compiler(const std::string& root, const pt_cpu& cpu, const Assembly& assembly)
      : root_(root),
        cpu_suffix_(cpu_suffix(cpu)),
        labels_(code_labels(assembly)),
        sideband_(root, assembly.layout) {}

  void read(const Line& line) {
    if (!line.in_block) check_section(line.code);
    if (!line.comment) return;

    const auto directive = Directive::find(*line.comment);
    if (directive && (expectations_.empty() || directive->starts_expectation())) {
      if (line.in_block) {
        throw Mistake{reason::syntax, "a directive cannot be inside %if, %macro or %rep"};
      }
      apply(*directive);
    } else if (!expectations_.empty()) {
      expectations_.back().content += expected_line(*line.comment, labels_);
    }
  }

  [[nodiscard]] const std::string& trace() const { return trace_; }

  [[nodiscard]] std::vector<File> named_files() const {
    std::vector<File> files = expectations_;
    std::ranges::move(sideband_.files(), std::back_inserter(files));
    return files;
  }

 private:
  void apply(const Directive& directive) {
    Arguments arguments = directive.arguments();
    if (directive.starts_expectation()) {
      if (directive.label()) throw Mistake{reason::syntax, ".exp cannot have a label"};
      return start_expectation(file_name_part(arguments.rest()));
    }

    if (const auto& label = directive.label()) {
      const uint64_t offset = directive.is_sideband() ? sideband_.offset() : trace_.size();
      labels_.define(*label, {Label::Kind::offset, offset});
    }
    if (directive.is_sideband()) {
      sideband_.apply(directive.name(), arguments);
    } else {
      append_packet(trace_, directive.name(), arguments, labels_);
    }
    arguments.finish();
  }

  void start_expectation(std::string_view tool) {
    if (expectations_.empty()) labels_.define("eos", {Label::Kind::offset, trace_.size()});
    expectations_.push_back({fmt::format("{}-{}{}.exp", root_, tool, cpu_suffix_), ""});
  }

  // Sections model address spaces, so each says at which address it runs, and says it once.
  void check_section(std::string_view code) {
    skip_blanks(code);
    skip(code, "[");
    code = code.substr(0, code.find(']'));
    if (lower(take_word(code)) != "section") return;

    const std::string name{take_word(code)};
    if (!sections_.insert(name).second) {
      throw Mistake{reason::duplicate_label, "section '{}' cannot be reopened", name};
    }
    bool has_vstart = false;
    for (size_t equals = 0; (equals = code.find('=')) != std::string_view::npos;) {
      const std::string_view before = trim_end(take(code, equals));
      const std::string attribute = lower(before.substr(before.find_last_of(" \t,") + 1));
      skip(code, "=");
      if (attribute != "start" && attribute != "vstart") {
        throw Mistake{reason::section_attribute, "'{}' is neither start nor vstart", attribute};
      }
      has_vstart |= attribute == "vstart";
    }
    if (!has_vstart) throw Mistake{reason::no_label, "section '{}' needs a vstart", name};
  }

  std::string root_;
  std::string cpu_suffix_;
  Labels labels_;
  std::set<std::string> sections_;
  std::string trace_;
  Sideband sideband_;
  std::vector<File> expectations_;
};

}  // namespace

Compilation compile(const std::filesystem::path& path, const pt_cpu& cpu) {
  const std::string text = read_text(path);
  if (text.empty()) tools::fail("failed to load {}: it is empty", path.native());
  return compile(path, text, assemble(path, text), cpu);
}

Compilation compile(const std::filesystem::path& path, std::string_view text, Assembly assembly,
                    const pt_cpu& cpu) {
  const std::string root = path.stem();
  try {
    Compiler compiler{root, cpu, assembly};
    for (const Line& line : source_lines(path, text)) line.blame([&] { compiler.read(line); });

    Compilation result{compiler.named_files(), ""};
    for (const File& file : result.files) result.report += file.name + ' ';
    result.files.push_back({root + ".bin", std::move(assembly.image)});
    result.files.push_back({root + ".lst", std::move(assembly.listing)});
    result.files.push_back({root + ".pt", compiler.trace()});
    return result;
  } catch (const Mistake& mistake) {
    throw Diagnostic{fmt::format("{}: error: {}\n", path.native(), mistake.what())};
  }
}

}  // namespace iptng::pttc
