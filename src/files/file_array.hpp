#pragma once

#include <span>

#include "files/array_spec.hpp"
#include "files/stored_array.hpp"

namespace windward {

/// An array as a deck asks for it: without the dimensions that it selects along, unpacked, and with
/// its missing values replaced or refused. Only the part asked for is read.
class FileArray {
 public:
  /// With `finite`, NaNs and infinities count as missing even if nothing replaces them.
  FileArray(const ArraySpec& spec, bool finite);

  [[nodiscard]] const std::vector<Dimension>& dimensions() const { return dimensions_; }
  /// Of the values as they are read.
  [[nodiscard]] NumberType type() const;
  [[nodiscard]] std::string units() const { return stored_->text("units"); }
  /// The variable that holds a dimension's coordinates, if it has one.
  [[nodiscard]] std::optional<FileArray> coordinates(int dimension) const;
  /// "winds.nc:u, of shape (lat 73, lon 144),"
  [[nodiscard]] std::string description() const;

  /// T is double, or long double for a type that is more precise.
  template <class T>
  void read(const hdf5::Slab& slab, T* values) const;

 private:
  FileArray(std::shared_ptr<const StoredArray> stored, std::string name, const ArraySpec& spec,
            bool finite);
  void select(std::map<std::string, Index> indices);
  void learn_packing();
  [[noreturn]] void refuse_missing(const hdf5::Slab& slab, Index position, long double value) const;

  std::shared_ptr<const StoredArray> stored_;
  std::string name_;
  std::optional<double> missing_;
  bool finite_;

  std::vector<Dimension> dimensions_;
  /// Which of the stored dimensions those are, and the indices along the others.
  std::vector<int> kept_;
  hdf5::Slab selected_;

  std::vector<long double> fills_;
  /// Classic netCDF has no unsigned types, and marks signed ones instead. This is then their range.
  double unsigned_range_ = 0;
  bool packed_ = false;
  double factor_ = 1;
  double offset_ = 0;
};

}  // namespace windward
