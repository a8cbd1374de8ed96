// Code that is in no file of its own, or only in a compressed one.
//
// All that reads code, names or lines takes a path, and so do the users of the library. So such
// code is copied to a nameless temporary file, and goes by the path of its descriptor.
#pragma once

#include <deque>
#include <string>

#include "platform/file.hpp"

namespace iptng::recording {

// A path lasts as long as this object. It is empty if there is nothing to copy, or no room.
class Copies {
 public:
  std::string of(ByteSpan bytes);

  // The path itself, unless that file is compressed as a kernel module may be.
  std::string unpacked(const std::string& path);

  // That of our own process, if it runs x86-64 code.
  std::string own_vdso();

 private:
  std::deque<File> files_;
};

}  // namespace iptng::recording
