// One file with a recording and all that its decoding reads: a tar file, compressed with zstd.
// recording/packed_code.hpp has its layout.
#pragma once

#include <functional>

#include "recording/recording.hpp"

namespace iptng::bundle {

// The folder in which all members are.
inline constexpr std::string_view archive_root = "recording/";

// That of zstd. A perf.data file starts otherwise.
inline constexpr uint8_t first_byte_of_archive = 0x28;

struct Packed {
  uint64_t binaries = 0;
  uint64_t debug_files = 0;
  std::vector<std::string> warnings;  // Of what it lacks.
};

// Passes the archive to `write`, piece by piece. Throws a Failure.
Packed pack(const recording::Recording& recording, const recording::CodeFolders& folders,
            const std::function<void(std::string_view)>& write);

// Reads an archive into an empty folder. Throws a Failure if that gives no recording. If damage
// leaves a part of one, returns what is wrong, and else "".
std::string unpack(int descriptor, const std::string& folder);

}  // namespace iptng::bundle
