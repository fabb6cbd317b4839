#include <array>
#include <cstdio>
#include <windward/exact.hpp>
#include <windward/version.hpp>

int main() {
  const std::array values{1e100, 3.0, -1e100};
  std::printf("Windward %s: %g\n", windward::version, windward::exact_sum(values));
  return windward::exact_sum(values) == 3 ? 0 : 1;
}
