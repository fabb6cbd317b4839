// A model with winds of its own carries a tracer with windward::solver. Its wind is an eddy that
// slows, turns and blows back, so the puff should end where it began.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <windward/simulation.hpp>

namespace {

using std::numbers::pi;
constexpr int cells = 96;
constexpr int periods = 50;
constexpr int steps_each = 4;

/// The model's wind in the middle of one of its periods, as a stream function on the cells'
/// corners.
std::vector<double> wind_of(int period) {
  const double strength = std::cos(pi * (period + 0.5) / periods) / pi;
  std::vector<double> corners;
  for (int j = 0; j <= cells; ++j) {
    for (int i = 0; i <= cells; ++i)
      corners.push_back(strength *
                        std::pow(std::sin(pi * i / cells) * std::sin(pi * j / cells), 2));
  }
  return corners;
}

double largest_difference(const std::vector<double>& a, const std::vector<double>& b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) largest = std::max(largest, std::abs(a[i] - b[i]));
  return largest;
}

bool puff_returns(int rank) {
  std::vector<double> wind = wind_of(0);
  windward::Simulation tracer(
      {.cells = {cells, cells},
       .boundary = {windward::Boundary::wall, windward::Boundary::wall},
       .initial =
           [](double x, double y, double /*z*/) {
             return std::exp(-60 * (std::pow(x - 0.5, 2) + std::pow(y - 0.7, 2)));
           },
       .flow = {.streamfunction = wind},
       .scheme = windward::Scheme::ultimate5,
       .dt = 0.5 / cells},
      MPI_COMM_WORLD);
  const std::vector<double> start = tracer.cells();
  const double mass = tracer.mass();

  double farthest = 0;
  for (int period = 0; period < periods; ++period) {
    wind = wind_of(period);
    tracer.set_flow({.streamfunction = wind});
    tracer.advance(steps_each);
    if (period == periods / 2) farthest = largest_difference(tracer.cells(), start);
  }

  const double left = largest_difference(tracer.cells(), start);
  const double lost = mass - tracer.mass();
  const std::string digest = tracer.digest();
  if (rank == 0) {
    std::printf("Half way the field had changed by %.3f, and at t = %.3f by %.3f.\n", farthest,
                tracer.time(), left);
    std::printf("Mass lost: %.1e. Digest: %s\n", lost, digest.c_str());
  }
  return farthest > 0.5 && left < 0.05 && std::abs(lost) < 1e-14;
}

}  // namespace

int main(int argc, char** argv) {
  // The solver's threads leave MPI to the one that calls it.
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const bool right = puff_returns(rank);
  MPI_Finalize();
  return right ? 0 : 1;
}
