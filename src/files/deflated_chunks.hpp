#pragma once

// HDF5 inflates one chunk at a time, on the thread that reads it, which then bounds a run through
// compressed winds. This takes the chunks from it as they are stored, and inflates them on other
// threads: all that a read needs, and the same ones of the next few times.

#include <future>
#include <map>
#include <memory>

#include "files/hdf5.hpp"

namespace windward {

/// Its caller must hold hdf5::take_turn().
class DeflatedChunks {
 public:
  /// For a dataset that is read in blocks, one after another `along` a dimension. Null unless it is
  /// deflated, perhaps shuffled, and in chunks whose size repays a thread.
  static std::unique_ptr<DeflatedChunks> of(const hdf5::Dataset& dataset, const hdf5::Shape& block,
                                            std::size_t along);

  /// False if a chunk is absent, damaged or stored otherwise; HDF5 itself must then be asked.
  bool read(const hdf5::Dataset& dataset, const hdf5::Slab& slab, double* values);

 private:
  /// Empty if it could not be inflated.
  using Bytes = std::vector<unsigned char>;

  struct Chunk {
    Bytes bytes;
    /// Last, since its destructor waits for the thread that fills the rest.
    std::future<void> inflating;
  };

  /// By its first value's place in the dataset. It may still be inflating.
  Chunk& chunk_at(const hdf5::Dataset& dataset, const hdf5::Shape& start);
  void copy_out(const Bytes& chunk, const hdf5::Shape& start, const hdf5::Slab& slab,
                unsigned char* to) const;

  hdf5::Shape shape_, chunk_;
  std::size_t along_ = 0, value_bytes_ = 0;
  bool shuffled_ = false;
  std::map<hdf5::Shape, Chunk> held_;
};

}  // namespace windward
