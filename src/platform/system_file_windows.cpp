#include <intel-pt.h>
#include <windows.h>

#include <algorithm>

#include "platform/system_file.hpp"

namespace iptng {
namespace {

constexpr uint64_t joined(DWORD high, DWORD low) { return uint64_t{high} << 32 | low; }
constexpr DWORD high_half(uint64_t value) { return static_cast<DWORD>(value >> 32); }
constexpr DWORD low_half(uint64_t value) { return static_cast<DWORD>(value); }

// Like fopen(), it takes a name in the process's code page and follows links. Others may go on
// writing, renaming and deleting the file, and a folder opens too.
HANDLE open_file(const char* name, DWORD access) {
  return CreateFileA(name, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                     OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
}

std::optional<FileState> state_of_handle(HANDLE handle) {
  constexpr uint64_t ticks_per_second = 10'000'000;
  BY_HANDLE_FILE_INFORMATION information;
  if (handle == INVALID_HANDLE_VALUE || GetFileInformationByHandle(handle, &information) == 0 ||
      (information.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0) {
    return std::nullopt;
  }
  const FILETIME& time = information.ftLastWriteTime;
  return FileState{
      joined(information.nFileSizeHigh, information.nFileSizeLow),
      static_cast<int64_t>(joined(time.dwHighDateTime, time.dwLowDateTime) / ticks_per_second)};
}

int last_error() {
  const DWORD error = GetLastError();
  return error == ERROR_NOT_ENOUGH_MEMORY || error == ERROR_COMMITMENT_LIMIT ? -pte_nomem
                                                                             : -pte_bad_file;
}

}  // namespace

// A handle without any access only reads the attributes.
std::optional<FileState> SystemFile::state_of(const char* name) {
  HANDLE handle = open_file(name, 0);
  const std::optional<FileState> state = state_of_handle(handle);
  if (handle != INVALID_HANDLE_VALUE) CloseHandle(handle);
  return state;
}

size_t SystemFile::mapping_unit() {
  SYSTEM_INFO system;
  GetSystemInfo(&system);
  return system.dwAllocationGranularity;
}

void SystemFile::unmap(std::span<uint8_t> mapping) { UnmapViewOfFile(mapping.data()); }

SystemFile::SystemFile(const char* name) : handle_(open_file(name, GENERIC_READ)) {}

SystemFile::~SystemFile() {
  if (handle_ != INVALID_HANDLE_VALUE) CloseHandle(handle_);
}

std::optional<FileState> SystemFile::state() const { return state_of_handle(handle_); }

int SystemFile::read(uint64_t offset, std::span<uint8_t> bytes) const {
  while (!bytes.empty()) {
    OVERLAPPED place{};
    place.Offset = low_half(offset);
    place.OffsetHigh = high_half(offset);
    const auto wanted = static_cast<DWORD>(std::min<size_t>(bytes.size(), MAXDWORD));
    DWORD count = 0;
    if (ReadFile(handle_, bytes.data(), wanted, &count, &place) == 0) {
      return GetLastError() == ERROR_HANDLE_EOF ? -pte_bad_image : -pte_bad_file;
    }
    if (count == 0) return -pte_bad_image;
    offset += count;
    bytes = bytes.subspan(count);
  }
  return 0;
}

int SystemFile::map(uint64_t offset, size_t size, std::span<uint8_t>& mapping) const {
  HANDLE whole = CreateFileMappingA(handle_, nullptr, PAGE_READONLY, 0, 0, nullptr);
  if (whole == nullptr) return last_error();
  void* const start =
      MapViewOfFile(whole, FILE_MAP_READ, high_half(offset), low_half(offset), size);
  const int status = start != nullptr ? 0 : last_error();
  CloseHandle(whole);
  if (start != nullptr) mapping = {static_cast<uint8_t*>(start), size};
  return status;
}

}  // namespace iptng
