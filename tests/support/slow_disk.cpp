// Preloaded, it makes writes to a file whose name has WINDWARD_DISK_NAME in it go wrong, once
// WINDWARD_DISK_AFTER bytes have gone to such files: they go at WINDWARD_DISK_RATE bytes a second,
// or without a rate never end.

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <thread>

namespace {

double setting(const char* name) {
  const char* const text = std::getenv(name);
  return text == nullptr ? 0 : std::strtod(text, nullptr);
}

bool is_afflicted(int file) {
  const char* const name = std::getenv("WINDWARD_DISK_NAME");
  std::error_code ignored;
  const auto path = std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(file), ignored);
  return name != nullptr && path.filename().native().find(name) != std::string::npos;
}

ssize_t put(int file, const char* bytes, std::size_t count, off_t at) {
  static double so_far = 0;
  if (!is_afflicted(file) ||
      (so_far += static_cast<double>(count)) < setting("WINDWARD_DISK_AFTER"))
    return syscall(SYS_pwrite64, file, bytes, count, at);
  const double rate = setting("WINDWARD_DISK_RATE");
  constexpr std::size_t most = 4096;
  for (std::size_t done = 0; done < count; done += most) {
    const std::size_t part = std::min(most, count - done);
    std::this_thread::sleep_for(
        std::chrono::duration<double>(rate > 0 ? static_cast<double>(part) / rate : 1e6));
    if (syscall(SYS_pwrite64, file, bytes + done, part, at + done) < 0) return -1;
  }
  return static_cast<ssize_t>(count);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

ssize_t pwrite(int file, const void* bytes, size_t count, off_t at) {
  return put(file, static_cast<const char*>(bytes), count, at);
}
ssize_t pwrite64(int file, const void* bytes, size_t count, off_t at) {
  return pwrite(file, bytes, count, at);
}
ssize_t pwritev(int file, const iovec* parts, int count, off_t at) {
  ssize_t all = 0;
  for (int i = 0; i < count; ++i)
    all += pwrite(file, parts[i].iov_base, parts[i].iov_len, at + all);
  return all;
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
