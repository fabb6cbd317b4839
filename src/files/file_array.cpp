#include "files/file_array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace windward {

FileArray::FileArray(const ArraySpec& spec, bool finite)
    : FileArray(StoredArray::open(spec.path, spec.dataset), spec.path.string() + ":" + spec.dataset,
                spec, finite) {}

FileArray::FileArray(std::shared_ptr<const StoredArray> stored, std::string name,
                     const ArraySpec& spec, bool finite)
    : stored_(std::move(stored)),
      name_(std::move(name)),
      missing_(spec.missing),
      finite_(finite || spec.missing) {
  select(spec.select);
  learn_packing();
}

void FileArray::select(std::map<std::string, Index> indices) {
  std::vector<std::string> names;
  for (const Dimension& dimension : stored_->dimensions()) {
    Index index = 0;
    if (const auto chosen = indices.extract(dimension.name)) {
      index = chosen.mapped() + (chosen.mapped() < 0 ? dimension.length : 0);
      if (index < 0 || index >= dimension.length) {
        throw InputError(
            fmt::format("select has {} = {}, but {} has only {} along it, counted from 0",
                        dimension.name, chosen.mapped(), name_, dimension.length));
      }
    } else {
      kept_.push_back(static_cast<int>(names.size()));
      dimensions_.push_back(dimension);
    }
    names.push_back(dimension.name);
    selected_.start.push_back(index);
    selected_.count.push_back(1);
  }
  if (indices.empty()) return;
  throw InputError(fmt::format("select names '{}', but the dimensions of {} are: {}",
                               indices.begin()->first, name_, fmt::join(names, ", ")));
}

void FileArray::learn_packing() {
  const NumberType stored = stored_->type();
  fills_ = stored_->numbers("_FillValue");
  // What netCDF leaves in floating-point values that were never written.
  if (fills_.empty() && !stored.integer) fills_.push_back(9.969209968386869e36);
  for (const long double fill : stored_->numbers("missing_value")) fills_.push_back(fill);
  for (long double& fill : fills_) {
    if (!stored.integer && stored.precision == 24) fill = static_cast<float>(fill);
  }
  if (stored.integer && lower_case(stored_->text("_Unsigned")) == "true")
    unsigned_range_ = std::ldexp(1.0, stored.precision);

  for (const auto& [name, value] :
       {std::pair("scale_factor", &factor_), {"add_offset", &offset_}}) {
    const std::vector<long double> given = stored_->numbers(name);
    if (given.empty() && stored_->text(name).empty()) continue;
    if (given.size() != 1 || !std::isfinite(given[0])) {
      throw InputError(fmt::format("the {} of {} is not one finite number", name, name_));
    }
    *value = static_cast<double>(given[0]);
    packed_ = true;
  }
}

NumberType FileArray::type() const {
  const NumberType stored = stored_->type();
  if (packed_) return {false, 53};
  if (!missing_) return stored;
  const bool whole = *missing_ == std::floor(*missing_) && std::abs(*missing_) <= 0x1p64;
  return {stored.integer && whole, std::max(stored.precision, 53)};
}

std::optional<FileArray> FileArray::coordinates(int dimension) const {
  std::shared_ptr<const StoredArray> stored = stored_->coordinates(kept_[dimension]);
  if (!stored) return {};
  const auto& [name, length] = dimensions_[dimension];
  FileArray array(stored, fmt::format("the coordinate {} of {}", name, name_), {}, true);
  if (array.dimensions_.size() != 1 || array.dimensions_[0].length != length) return {};
  return array;
}

std::string FileArray::description() const {
  std::vector<std::string> shape;
  for (const auto& [name, length] : dimensions_) {
    shape.push_back(name.starts_with("dim_") ? std::to_string(length)
                                             : fmt::format("{} {}", name, length));
  }
  return fmt::format("{}, of shape ({}),", name_, fmt::join(shape, ", "));
}

template <class T>
void FileArray::read(const hdf5::Slab& slab, T* values) const {
  const auto turn = hdf5::take_turn();
  hdf5::Slab stored = selected_;
  for (std::size_t i = 0; i < kept_.size(); ++i) {
    stored.start[kept_[i]] = slab.start[i];
    stored.count[kept_[i]] = slab.count[i];
  }
  stored_->read(stored, values);

  const std::vector<T> fills(fills_.begin(), fills_.end());
  const Index count = stored.volume();
  for (Index i = 0; i < count; ++i) {
    T& value = values[i];
    if (std::ranges::find(fills, value) != fills.end() || (finite_ && !std::isfinite(value))) {
      if (!missing_) refuse_missing(stored, i, value);
      value = *missing_;
      continue;
    }
    if (unsigned_range_ > 0 && value < 0) value += unsigned_range_;
    if (packed_) value = static_cast<double>(value) * factor_ + offset_;
  }
}

template void FileArray::read(const hdf5::Slab& slab, double* values) const;
template void FileArray::read(const hdf5::Slab& slab, long double* values) const;

void FileArray::refuse_missing(const hdf5::Slab& slab, Index position, long double value) const {
  const std::vector<Dimension> all = stored_->dimensions();
  std::vector<std::string> index(all.size());
  for (std::size_t i = all.size(); i-- > 0;) {
    const auto count = static_cast<Index>(slab.count[i]);
    const std::string name = all[i].name.starts_with("dim_") ? "" : all[i].name + " ";
    index[i] = name + std::to_string(slab.start[i] + position % count);
    position /= count;
  }
  throw InputError(fmt::format(
      "{} holds {}{:g} at index ({}); put `missing = 0.0` beside `dataset` to replace such values",
      name_, std::isfinite(value) ? "its fill value " : "", static_cast<double>(value),
      fmt::join(index, ", ")));
}

}  // namespace windward
