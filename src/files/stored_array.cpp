// Arrays in HDF5 files. netCDF-4 is HDF5 too: its dimensions are dimension scales.

#include "files/stored_array.hpp"

#include <fmt/format.h>
#include <hdf5_hl.h>

#include <fstream>

namespace windward {
namespace {

class Hdf5Array final : public StoredArray {
 public:
  Hdf5Array(std::shared_ptr<const hdf5::File> file, const std::string& name)
      : file_(std::move(file)), dataset_(file_->dataset(name)) {}

  [[nodiscard]] bool holds_numbers() const {
    const H5T_class_t kind = H5Tget_class(*dataset_.type());
    return (kind == H5T_INTEGER || kind == H5T_FLOAT) &&
           H5Sget_simple_extent_type(*hdf5::Id(H5Dget_space(dataset_.id()))) != H5S_NULL;
  }

  [[nodiscard]] std::vector<Dimension> dimensions() const override {
    std::vector<Dimension> result;
    for (const hsize_t length : dataset_.shape()) {
      result.push_back({name_of(static_cast<int>(result.size())), static_cast<Index>(length)});
    }
    return result;
  }

  [[nodiscard]] NumberType type() const override {
    const hdf5::Id type = dataset_.type();
    if (H5Tget_class(*type) == H5T_INTEGER)
      return {true, static_cast<int>(H5Tget_precision(*type))};
    std::size_t mantissa = 0;
    H5Tget_fields(*type, nullptr, nullptr, nullptr, nullptr, &mantissa);
    return {false, static_cast<int>(mantissa) + (H5Tget_norm(*type) == H5T_NORM_IMPLIED ? 1 : 0)};
  }

  [[nodiscard]] std::unique_ptr<StoredArray> coordinates(int dimension) const override {
    const std::string path = scale_of(dimension);
    if (path.empty()) return nullptr;
    auto scale = std::make_unique<Hdf5Array>(file_, path);
    // netCDF-4 makes an empty scale for a dimension that has no variable.
    const bool empty = scale->text("NAME").starts_with("This is a netCDF dimension but not");
    if (empty || !scale->holds_numbers()) return nullptr;
    return scale;
  }

  [[nodiscard]] std::vector<long double> numbers(const std::string& name) const override {
    return dataset_.numbers(name);
  }
  [[nodiscard]] std::string text(const std::string& name) const override {
    return dataset_.text(name).value_or("");
  }

  void read(const hdf5::Slab& slab, double* values) const override {
    dataset_.read(slab, H5T_NATIVE_DOUBLE, values);
  }
  void read(const hdf5::Slab& slab, long double* values) const override {
    dataset_.read(slab, H5T_NATIVE_LDOUBLE, values);
  }

 private:
  /// The path of a dimension's first scale, or nothing.
  [[nodiscard]] std::string scale_of(int dimension) const {
    std::string path;
    const auto note = [](hid_t /*dataset*/, unsigned /*dimension*/, hid_t scale, void* found) {
      std::string& name = *static_cast<std::string*>(found);
      name.resize(std::max<ssize_t>(H5Iget_name(scale, nullptr, 0), 0));
      H5Iget_name(scale, name.data(), name.size() + 1);
      return 1;
    };
    if (H5DSget_num_scales(dataset_.id(), dimension) > 0) {
      H5DSiterate_scales(dataset_.id(), dimension, nullptr, note, &path);
    }
    return path;
  }

  [[nodiscard]] std::string name_of(int dimension) const {
    std::array<char, 256> label{};
    if (H5DSget_label(dataset_.id(), dimension, label.data(), label.size()) > 0)
      return label.data();
    const std::string path = scale_of(dimension);
    return path.empty() ? fmt::format("dim_{}", dimension) : path.substr(path.rfind('/') + 1);
  }

  std::shared_ptr<const hdf5::File> file_;
  hdf5::Dataset dataset_;
};

}  // namespace

std::unique_ptr<StoredArray> StoredArray::open(const std::filesystem::path& path,
                                               const std::string& dataset) {
  std::string magic(3, '\0');
  if (std::filesystem::is_regular_file(path))
    std::ifstream(path, std::ios::binary).read(magic.data(), 3);
  if (magic == "CDF") return open_classic_netcdf(path, dataset);

  auto array =
      std::make_unique<Hdf5Array>(std::make_shared<hdf5::File>(hdf5::File::open(path)), dataset);
  if (!array->holds_numbers())
    throw InputError(fmt::format("{}:{} does not hold numbers", path.string(), dataset));
  return array;
}

}  // namespace windward
