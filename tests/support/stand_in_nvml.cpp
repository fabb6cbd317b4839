// A libnvidia-ml.so.1 that knows every device, "cpu" too, as a healthy card. The environment's
// WINDWARD_NVML_<NAME> replaces a reading; a negative one is not supported.

#include <chrono>
#include <cstdlib>
#include <string>

namespace {

constexpr int success = 0;
constexpr int not_supported = 3;

long reading(const std::string& name, long usual) {
  const char* const given = std::getenv(("WINDWARD_NVML_" + name).c_str());
  return given == nullptr ? usual : std::strtol(given, nullptr, 0);
}

template <class T>
int give(T* answer, long value) {
  *answer = static_cast<T>(value);
  return value < 0 ? not_supported : success;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-named-parameter): NVML's own
extern "C" {

int nvmlInit_v2() { return success; }
int nvmlDeviceGetHandleByUUID(const char*, void** card) {
  static int the_card = 0;
  *card = &the_card;
  return success;
}

/// Like the real counter, it moves only ten times a second.
int nvmlDeviceGetTotalEnergyConsumption(void*, unsigned long long* millijoules) {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return give(millijoules, now / std::chrono::milliseconds(100) * 100 * reading("WATTS", 300));
}
int nvmlDeviceGetPowerUsage(void*, unsigned* milliwatts) {
  return give(milliwatts, 1000 * reading("WATTS", 300));
}
int nvmlDeviceGetEnforcedPowerLimit(void*, unsigned* milliwatts) {
  return give(milliwatts, 700'000);
}
int nvmlDeviceGetTemperature(void*, int, unsigned* celsius) {
  return give(celsius, reading("CELSIUS", 61));
}
int nvmlDeviceGetCurrentClocksThrottleReasons(void*, unsigned long long* reasons) {
  return give(reasons, reading("REASONS", 0));
}
int nvmlDeviceGetClockInfo(void*, int, unsigned* megahertz) {
  return give(megahertz, reading("MEGAHERTZ", 1980));
}
int nvmlDeviceGetMaxClockInfo(void*, int, unsigned* megahertz) { return give(megahertz, 1980); }

int nvmlDeviceGetTotalEccErrors(void*, int, int, unsigned long long* count) {
  static long so_far = 0;
  return give(count, so_far += reading("NEW_ERRORS", 0));
}
int nvmlDeviceGetRemappedRows(void*, unsigned* corrected, unsigned* uncorrected, unsigned* pending,
                              unsigned* failed) {
  *corrected = 0;
  give(pending, reading("REMAP_PENDING", 0));
  give(failed, reading("REMAP_FAILED", 0));
  return give(uncorrected, reading("REMAPPED_ROWS", 0));
}

int nvmlDeviceGetCurrPcieLinkGeneration(void*, unsigned* generation) {
  return give(generation, reading("PCIE_GENERATION", 5));
}
int nvmlDeviceGetMaxPcieLinkGeneration(void*, unsigned* generation) { return give(generation, 5); }
int nvmlDeviceGetCurrPcieLinkWidth(void*, unsigned* lanes) {
  return give(lanes, reading("PCIE_LANES", 16));
}
int nvmlDeviceGetMaxPcieLinkWidth(void*, unsigned* lanes) { return give(lanes, 16); }
int nvmlDeviceGetNvLinkState(void*, unsigned link, int* active) {
  return give(active, link >= 12 ? -1 : static_cast<long>(link < reading("NVLINKS", 12)));
}
}
// NOLINTEND(readability-identifier-naming, readability-named-parameter)
