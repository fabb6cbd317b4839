#include "io/run_file.hpp"

namespace windward {
namespace {

using hdf5::Shape;

/// (time, [z,] [y,] x)
Shape file_order(Index time, const Index3& values, int dimensions) {
  Shape shape{static_cast<hsize_t>(time)};
  for (int axis = dimensions - 1; axis >= 0; --axis) shape.push_back(values[axis]);
  return shape;
}

hdf5::Slab slab_of(Index snapshot, const Box& box, int dimensions) {
  return {file_order(snapshot, box.lo, dimensions), file_order(1, box.extents(), dimensions)};
}

/// Whole rows or planes, in nearly equal parts of at most 256 MiB.
Shape chunk_of(const Grid& grid) {
  Index3 shape = slab_shape(grid.box(), Index{1} << 25);
  for (int a = 0; a < 3; ++a) {
    shape[a] = divide_up(grid.cells[a], divide_up(grid.cells[a], shape[a]));
  }
  return file_order(1, shape, grid.dimensions);
}

hdf5::Dataset create_series(hdf5::File& file, const char* name, hid_t type) {
  return file.create_dataset(name, type, {0}, {256});
}

}  // namespace

RunWriter::RunWriter(const std::filesystem::path& path, const Communicator& ranks, const Grid& grid,
                     const ResultHeader& header, double dt)
    : ranks_(ranks),
      dimensions_(grid.dimensions),
      file_(hdf5::File::create(path, ranks)),
      time_(create_series(file_, "time", H5T_IEEE_F64LE)),
      q_(file_.create_dataset("q", H5T_IEEE_F64LE, file_order(0, grid.cells, dimensions_),
                              chunk_of(grid))),
      step_(create_series(file_, "step", H5T_STD_I64LE)),
      mass_(create_series(file_, "mass", H5T_IEEE_F64LE)),
      digest_(create_series(file_, "digest", H5T_STD_U64LE)) {
  write_header(file_, header);
  file_.set("dt", dt);
  time_.make_scale("time");
  for (hdf5::Dataset* dataset : {&q_, &step_, &mass_, &digest_}) dataset->attach_scale(time_, 0);

  for (int axis = dimensions_ - 1; axis >= 0; --axis) {
    const Index count = grid.cells[axis];
    hdf5::Dataset scale =
        file_.create_dataset(axis_names[axis], H5T_IEEE_F64LE, {static_cast<hsize_t>(count)});
    scale.make_scale(axis_names[axis]);
    q_.attach_scale(scale, dimensions_ - axis);
    for (Index first = 0; first < count; first += slab_cells) {
      std::vector<double> values(ranks.rank() == 0 ? std::min(slab_cells, count - first) : 0);
      for (Index i = 0; i < std::ssize(values); ++i) values[i] = grid.coordinate(axis, first + i);
      scale.write({{static_cast<hsize_t>(first)}, {values.size()}}, H5T_NATIVE_DOUBLE,
                  values.data());
    }
  }
  file_.flush();
}

void RunWriter::begin_snapshot() { q_.resize(snapshots_ + 1); }

void RunWriter::write(const Patch& patch) {
  q_.write(slab_of(static_cast<Index>(snapshots_), patch.box, dimensions_), H5T_NATIVE_DOUBLE,
           patch.values.data());
}

void RunWriter::end_snapshot(const SnapshotRecord& record) {
  const auto append = [&](hdf5::Dataset& series, hid_t type, const void* value) {
    series.resize(snapshots_ + 1);
    series.write({{snapshots_}, {ranks_.rank() == 0 ? 1U : 0U}}, type, value);
  };
  append(time_, H5T_NATIVE_DOUBLE, &record.time);
  append(step_, H5T_NATIVE_INT64, &record.step);
  append(mass_, H5T_NATIVE_DOUBLE, &record.mass);
  append(digest_, H5T_NATIVE_UINT64, &record.digest);
  ++snapshots_;
  file_.flush();
}

void RunWriter::mark(Status status) { write_status(file_, status); }

double RunWriter::bytes_for(const Grid& grid, Index snapshots) {
  constexpr double header_bytes = 32e3;
  constexpr double index_bytes = 100;
  const double each = 8 * static_cast<double>(grid.box().volume()) + index_bytes;
  return header_bytes + 8 * static_cast<double>(grid.cells[0] + grid.cells[1] + grid.cells[2]) +
         each * static_cast<double>(snapshots);
}

RunReader::RunReader(const std::filesystem::path& path)
    : file_(hdf5::File::open(path)), header_(read_header(file_, path)), q_(file_.dataset("q")) {
  const Shape shape = q_.shape();
  dt_ = file_.number("dt").value_or(0);
  if (shape.size() < 2 || shape.size() > 4 || !(dt_ > 0))
    file_.fail("reading it as a run's result");
  dimensions_ = static_cast<int>(shape.size()) - 1;
  for (int a = 0; a < dimensions_; ++a) cells_[a] = static_cast<Index>(shape[dimensions_ - a]);

  const auto steps = file_.dataset("step").read_all<Index>(H5T_NATIVE_INT64);
  const auto times = file_.dataset("time").read_all<double>(H5T_NATIVE_DOUBLE);
  const auto masses = file_.dataset("mass").read_all<double>(H5T_NATIVE_DOUBLE);
  const auto digests = file_.dataset("digest").read_all<std::uint64_t>(H5T_NATIVE_UINT64);
  snapshots_.resize(std::min({static_cast<std::size_t>(shape[0]), steps.size(), times.size(),
                              masses.size(), digests.size()}));
  for (std::size_t i = 0; i < snapshots_.size(); ++i) {
    snapshots_[i] = {steps[i], times[i], masses[i], digests[i]};
  }
}

std::vector<double> RunReader::coordinates(int axis) const {
  return file_.dataset(axis_names[axis]).read_all<double>(H5T_NATIVE_DOUBLE);
}

Patch RunReader::read(Index snapshot, const Box& box) const {
  Patch patch(box);
  for (const Box& slab : slabs(box, Index{1} << 26)) {
    q_.read(slab_of(snapshot, slab, dimensions_), H5T_NATIVE_DOUBLE, &patch[slab.lo]);
  }
  return patch;
}

}  // namespace windward
