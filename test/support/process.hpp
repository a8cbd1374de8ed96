#pragma once

#include <string>
#include <vector>

namespace iptng::test {

// What a program did. The status is negative if a signal ended it.
struct Outcome {
  int status;
  std::string out;
  std::string err;
};

// The program's surroundings.
struct Setting {
  std::string folder = {};       // Its working directory, if not ours.
  std::string input = {};        // Comes through a pipe, which must hold it all: 64 KiB at most.
  std::string output_file = {};  // Takes standard output in place of Outcome::out.
};

// Runs a program, given by its path, to the end. No shell is involved.
Outcome run(std::vector<std::string> command, const Setting& setting = {});

std::string read_file(const std::string& path);

}  // namespace iptng::test
