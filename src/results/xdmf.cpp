#include "results/xdmf.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>

#include "files/pending_file.hpp"
#include "results/run_file.hpp"

namespace windward {
namespace {

std::string escaped(const std::string& text) {
  std::string result;
  for (const char c : text)
    result += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, c);
  return result;
}

/// Always 3D, and one cell thick along the axes that the grid lacks: readers stand a 2D mesh on its
/// side, and find no cells in a flat one. XDMF lists the slowest axis first.
std::string mesh_of(const Grid& grid) {
  Index3 points{};
  std::array<double, 3> origin{};
  std::array<double, 3> spacing{};
  for (int axis = 0; axis < 3; ++axis) {
    const bool present = axis < grid.dimensions;
    points[2 - axis] = grid.cells[axis] + 1;
    origin[2 - axis] = present ? grid.coordinate(axis, 0, true) : -grid.spacing(0) / 2;
    spacing[2 - axis] = grid.spacing(present ? axis : 0);
  }
  return fmt::format(R"(        <Topology TopologyType="3DCoRectMesh" Dimensions="{}"/>
        <Geometry GeometryType="ORIGIN_DXDYDZ">
          <DataItem Dimensions="3" Precision="8" Format="XML">{}</DataItem>
          <DataItem Dimensions="3" Precision="8" Format="XML">{}</DataItem>
        </Geometry>)",
                     fmt::join(points, " "), fmt::join(origin, " "), fmt::join(spacing, " "));
}

}  // namespace

std::filesystem::path xdmf_path(const std::filesystem::path& output) {
  return beside(output, ".xdmf");
}

void write_xdmf(const std::filesystem::path& output, const Grid& grid,
                const std::vector<double>& times) {
  PendingFile pending(xdmf_path(output));
  std::ofstream file(pending.path());
  file << R"(<?xml version="1.0" encoding="UTF-8"?>
<Xdmf Version="2.0">
  <Domain>
    <Grid Name="windward" GridType="Collection" CollectionType="Temporal">
)";
  const std::string mesh = mesh_of(grid);
  for (Index i = 0; i < std::ssize(times); ++i) {
    const hdf5::Slab slab = snapshot_slab(i, grid.box(), grid.dimensions);
    file << fmt::format(
        R"(      <Grid Name="q" GridType="Uniform">
        <Time Value="{time}"/>
{mesh}
        <Attribute Name="q" AttributeType="Scalar" Center="Cell">
          <DataItem ItemType="HyperSlab" Dimensions="{mesh_cells}" NumberType="Float" Precision="8">
            <DataItem Dimensions="3 {rank}" NumberType="Int" Format="XML">{start} {strides} {count}</DataItem>
            <DataItem Dimensions="{snapshots} {cells}" NumberType="Float" Precision="8" Format="HDF">{file}:/q</DataItem>
          </DataItem>
        </Attribute>
      </Grid>
)",
        fmt::arg("time", times[i]), fmt::arg("mesh", mesh),
        fmt::arg("mesh_cells", fmt::join(grid.cells.rbegin(), grid.cells.rend(), " ")),
        fmt::arg("cells", fmt::join(slab.count.begin() + 1, slab.count.end(), " ")),
        fmt::arg("rank", slab.count.size()), fmt::arg("start", fmt::join(slab.start, " ")),
        fmt::arg("strides", fmt::join(std::vector(slab.count.size(), 1), " ")),
        fmt::arg("count", fmt::join(slab.count, " ")), fmt::arg("snapshots", times.size()),

        fmt::arg("file", escaped(output.filename().string())));
  }
  file << "    </Grid>\n  </Domain>\n</Xdmf>\n";
  file.close();
  if (!file)
    throw MachineError(fmt::format("cannot write {}; check the disk's space and permissions",
                                   pending.path().string()));
  pending.commit();
}

}  // namespace windward
