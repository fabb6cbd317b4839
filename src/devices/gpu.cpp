#include "devices/gpu.hpp"

#include "core/json_optional.hpp"

namespace windward {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gpu, ordinal, uuid, name, pci_address, compute_capability,
                                   multiprocessors, total_bytes, cores, clock_hertz, fp64_ratio,
                                   bytes_per_second, free_bytes, load_percent, numa_node, peers,
                                   unusable)

std::string to_text(const std::vector<Gpu>& gpus) { return nlohmann::json(gpus).dump(); }

std::vector<Gpu> parse_gpus(const std::string& text) {
  return nlohmann::json::parse(text).get<std::vector<Gpu>>();
}

}  // namespace windward
