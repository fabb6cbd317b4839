#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "core/grid.hpp"
#include "core/patch.hpp"
#include "io/result.hpp"

namespace windward {

/// What a run's file holds for each snapshot, besides the field.
struct SnapshotRecord {
  Index step = 0;
  double time = 0;
  double mass = 0;
  std::uint64_t digest = 0;
};

/// Writes the result of a run. Every call is collective.
class RunWriter {
 public:
  RunWriter(const std::filesystem::path& path, const Communicator& ranks, const Grid& grid,
            const ResultHeader& header, double dt);

  /// A snapshot is begun, written in patches and ended; it is then whole on disk. Every rank calls
  /// `write` equally often, with an empty patch when it has no more.
  void begin_snapshot();
  void write(const Patch& patch);
  void end_snapshot(const SnapshotRecord& record);

  void mark(Status status);

  /// About how large the file will be.
  static double bytes_for(const Grid& grid, Index snapshots);

 private:
  const Communicator& ranks_;
  int dimensions_;
  hdf5::File file_;
  hdf5::Dataset time_, q_, step_, mass_, digest_;
  hsize_t snapshots_ = 0;
};

/// Reads the result of a run, on one rank.
class RunReader {
 public:
  explicit RunReader(const std::filesystem::path& path);

  [[nodiscard]] const ResultHeader& header() const { return header_; }
  [[nodiscard]] double dt() const { return dt_; }
  [[nodiscard]] int dimensions() const { return dimensions_; }
  [[nodiscard]] const Index3& cells() const { return cells_; }
  /// Those that are whole.
  [[nodiscard]] const std::vector<SnapshotRecord>& snapshots() const { return snapshots_; }
  [[nodiscard]] std::vector<double> coordinates(int axis) const;
  [[nodiscard]] Patch read(Index snapshot, const Box& box) const;

 private:
  hdf5::File file_;
  ResultHeader header_;
  hdf5::Dataset q_;
  double dt_ = 0;
  int dimensions_ = 0;
  Index3 cells_{1, 1, 1};
  std::vector<SnapshotRecord> snapshots_;
};

}  // namespace windward
