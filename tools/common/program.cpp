#include "common/program.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "common/cut_files.hpp"

namespace iptng::tools {

void fail_with_errno(std::string_view action, std::string_view object) {
  fail("failed to {} {}: {}", action, object, std::strerror(errno));
}

void Program::warn(std::string_view message) const {
  // A name in it may come from a file, and a terminal would act on its control characters.
  std::string text(message);
  std::ranges::replace_if(
      text,
      [](unsigned char letter) {
        return std::iscntrl(letter) != 0 && letter != '\n' && letter != '\t';
      },
      '?');
  std::fputs(fmt::format("{}: {}.\n", name, text).c_str(), stderr);
}

namespace {

int run_body(const Program& program, void (*body)(const Program&)) {
  try {
    body(program);
    if (std::fflush(stdout) != 0 || std::ferror(stdout)) {
      fail_with_errno("write", "standard output");
    }
    return 0;
  } catch (const Failure& failure) {
    program.warn(failure.what());
    return failure.status;
  } catch (const std::bad_alloc&) {
    program.warn("out of memory");
  } catch (const std::exception& error) {
    program.warn(error.what());
  }
  return 1;
}

}  // namespace

int run_program(int argc, char** argv, void (*body)(const Program&)) {
  if (argc < 1) return 1;
  const Program program{argv[0], {argv + 1, argv + argc}};
  survive_cut_files(program);
  const int status = run_body(program, body);
  return report_cut_file() && status == 0 ? 1 : status;
}

}  // namespace iptng::tools
