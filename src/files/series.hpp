#pragma once

#include <mutex>

#include "files/grid_array.hpp"
#include "files/times.hpp"

namespace windward {

/// An array's levels in the order of their times, over one file or many. One that does not change
/// has a single level, and no times. Any thread may use it, and it keeps only one file open.
class Series {
 public:
  /// Looks into each file once. Throws an InputError for a time that is there twice, and for a file
  /// on another grid than the rest.
  Series(const ArraySpec& spec, std::optional<int> dimensions, bool on_sphere);

  /// Of the first file.
  [[nodiscard]] const ArrayOutline& outline() const { return outline_.value(); }
  [[nodiscard]] bool changes() const { return changes_; }
  [[nodiscard]] const Times& times() const { return times_; }
  [[nodiscard]] const std::filesystem::path& path_of(std::size_t level) const {
    return files_[levels_[level].file].path;
  }
  /// "1996-01-05 06:00:00, in winds.nc"
  [[nodiscard]] std::string place_of(std::size_t level) const;

  [[nodiscard]] GridArray open(std::size_t level) const;

 private:
  struct File {
    std::filesystem::path path;
    std::map<std::string, Index> selection;
    Arrangement arrangement;
    /// To the units of the first file.
    double factor;
  };
  struct Level {
    double time;
    std::size_t file;
    Index index;
  };

  void add_times(const Times& times, const std::string& name);
  void put_in_order();
  [[nodiscard]] FileArray open_file(std::size_t which) const;

  std::string dataset_;
  std::optional<ArrayOutline> outline_;
  std::vector<File> files_;
  std::vector<Level> levels_;
  Times times_;
  bool changes_ = false;

  mutable std::mutex opening_;
  mutable std::optional<std::pair<std::size_t, FileArray>> open_, next_;
};

}  // namespace windward
