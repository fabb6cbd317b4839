#pragma once

// What a simulation is made from: plain values and callbacks. docs/library.md explains them.

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <variant>
#include <vector>

namespace windward {

enum class Scheme { upwind, minmod, mc, vanleer, superbee, ultimate5, mp5 };
/// How a limited scheme combines its sweeps. Only `alternating` is second order in varying flow.
enum class Splitting { alternating, fixed };
/// Whether the tracer is conserved and can be compressed, or keeps its value along the flow.
enum class Form { density, ratio };
enum class Boundary { periodic, wall, open };

/// A box of cells, or of faces, by their indices in x, y, z order. Its values go with x fastest.
struct Region {
  std::array<std::int64_t, 3> first{};
  std::array<std::int64_t, 3> count{1, 1, 1};
};

/// Gives the value at a point. Several threads call it at once.
using PointValues = std::function<double(double x, double y, double z)>;
/// Fills in the values of a region. Only the thread that called the simulation calls it.
using RegionValues = std::function<void(const Region& region, std::span<double> values)>;
/// A number, a callback, or all the values of the whole grid. A simulation reads it only during
/// the call that it is given to.
using Field = std::variant<double, PointValues, RegionValues, std::span<const double>>;

struct Flow {
  /// Each on the faces across its axis. Face i is below cell i, and there is one more than cells.
  std::array<Field, 3> velocity{};
  /// In 2D, instead: on the cells' corners, with u = d/dy and v = -d/dx of it.
  std::optional<Field> streamfunction;
};

struct Description {
  /// One, two or three counts, in x, y, z order, and the corners along so many axes.
  std::vector<std::int64_t> cells;
  std::array<double, 3> lower{0, 0, 0};
  std::array<double, 3> upper{1, 1, 1};
  /// Value i sits at lower + i*h, rather than at lower + (i + 1/2)*h.
  bool at_nodes = false;
  std::array<Boundary, 3> boundary{};
  /// What flows in through an open edge.
  double inflow = 0;

  Field initial;
  Flow flow;

  Scheme scheme = Scheme::upwind;
  /// By default fixed if every velocity is a number, and otherwise alternating.
  std::optional<Splitting> splitting;
  Form form = Form::density;

  /// The step. Without one, `cfl` is the most that any cell gives out in a step.
  std::optional<double> dt;
  double cfl = 0.9;
};

/// `automatic` takes GPUs if every rank has one.
enum class Backend { automatic, cuda, cpu };

struct Devices {
  Backend backend = Backend::automatic;
  /// Threads on this rank, each with a device. By default one for each GPU or core that falls to
  /// it.
  std::optional<int> workers;
  /// CUDA ordinals to choose among; if empty, all. Naming any insists on GPUs.
  std::vector<int> gpus;
};

}  // namespace windward
