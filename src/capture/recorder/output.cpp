#include "recorder/output.hpp"

#include <filesystem>

#include "elf/elf_file.hpp"
#include "perf/format.hpp"
#include "recorder/descriptor.hpp"

namespace iptng::record {
namespace {

namespace fs = std::filesystem;

// An argument may name an earlier recording by chance, as in `iptng record -o all make all`.
bool is_worth_guarding(const std::string& path) {
  const std::vector<uint8_t> start = elf::read_bytes(path, 0, perf::file_magic.size());
  return !start.empty() && text_of(start) != perf::file_magic;
}

void guard(const std::string& target, const Settings& settings, const std::string& program) {
  std::error_code ignored;
  if (fs::equivalent(target, program, ignored)) {
    throw std::runtime_error(target + " is the program to record. Choose another name with -o");
  }
  for (const std::string& argument : std::span(settings.command).subspan(1)) {
    if (fs::equivalent(target, argument, ignored) && is_worth_guarding(target)) {
      throw std::runtime_error(target +
                               " is an argument of the command. Choose another name with -o");
    }
  }
}

void rename_file(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) fail_to("rename " + from + " to " + to);
}

}  // namespace

void make_way(const Settings& settings, const std::string& program) {
  const std::string& name = settings.output;
  if (name == "-") return;
  guard(name, settings, program);
  guard(name + ".jit", settings, program);

  std::error_code ignored;
  if (!fs::is_regular_file(fs::symlink_status(name, ignored)) || fs::is_empty(name, ignored))
    return;
  guard(name + ".old", settings, program);
  guard(name + ".old.jit", settings, program);
  rename_file(name, name + ".old");
  fs::remove(name + ".old.jit", ignored);
  if (fs::exists(name + ".jit", ignored)) rename_file(name + ".jit", name + ".old.jit");
}

std::string generated_code_path(const Settings& settings) {
  std::error_code error;
  const fs::path file = fs::canonical(settings.output, error);
  if (settings.output != "-" && fs::is_regular_file(file, error)) return file.string() + ".jit";
  const fs::path folder = fs::temp_directory_path(error);
  return fs::absolute(error ? "/tmp" : folder) / "";
}

}  // namespace iptng::record
