#include "reduce/reduction_file.hpp"

#include <fmt/format.h>

#include <bit>
#include <numeric>

namespace windward {
namespace {

using Digits = decltype(SumRecord::digits);

hdf5::Slab slab_of(Index first, Index count) {
  return {{static_cast<hsize_t>(first)}, {static_cast<hsize_t>(count)}};
}

}  // namespace

std::string SumRecord::text() const {
  if (digits[0] == '\0') return fmt::format("{}", value);
  return {digits.begin(), std::ranges::find(digits, '\0')};
}

bool operator==(const SumRecord& a, const SumRecord& b) {
  return std::bit_cast<std::uint64_t>(a.value) == std::bit_cast<std::uint64_t>(b.value) &&
         a.digits == b.digits;
}

ReductionWriter::ReductionWriter(const std::filesystem::path& path, const ResultHeader& header,
                                 Index count, bool integer)
    : pending_(path), file_(hdf5::File::create(pending_.path(), {})), integer_(integer) {
  write_header(file_, header);
  const hdf5::Shape batch{static_cast<hsize_t>(count)};
  hdf5::Dataset f = file_.create_dataset("f", H5T_STD_I64LE, batch);
  f.make_scale("f");
  file_.create_dataset("sums", H5T_IEEE_F64LE, batch).attach_scale(f, 0);
  file_.create_dataset("total", H5T_IEEE_F64LE, {});
  if (!integer) return;
  const hdf5::Id text = hdf5::string_type(sizeof(Digits));
  file_.create_dataset("sums_exact", *text, batch).attach_scale(f, 0);
  file_.create_dataset("total_exact", *text, {});
}

void ReductionWriter::write(const std::string& name, const hdf5::Slab& slab,
                            std::span<const SumRecord> sums) {
  std::vector<double> values;
  std::vector<Digits> digits;
  for (const SumRecord& sum : sums) {
    values.push_back(sum.value);
    digits.push_back(sum.digits);
  }
  file_.dataset(name).write(slab, H5T_NATIVE_DOUBLE, values.data());
  if (integer_)
    file_.dataset(name + "_exact").write(slab, *hdf5::string_type(sizeof(Digits)), digits.data());
}

void ReductionWriter::append(std::span<const SumRecord> sums) {
  const hdf5::Slab slab = slab_of(written_, std::ssize(sums));
  std::vector<Index> numbers(sums.size());
  std::iota(numbers.begin(), numbers.end(), written_);
  file_.dataset("f").write(slab, H5T_NATIVE_INT64, numbers.data());
  write("sums", slab, sums);
  written_ += std::ssize(sums);
}

void ReductionWriter::finish(const SumRecord& total, Status status) {
  write("total", {}, {&total, 1});
  write_status(file_, status);
  file_.close();
  pending_.commit();
}

double ReductionWriter::bytes_for(Index count, bool integer) {
  constexpr double header_bytes = 16e3;
  return header_bytes + static_cast<double>(count) * (16.0 + (integer ? sizeof(Digits) : 0));
}

ReductionReader::ReductionReader(const hdf5::File& file, Index count, bool integer)
    : file_(file), integer_(integer) {
  const hdf5::Shape batch{static_cast<hsize_t>(count)};
  const auto fits = [&](const std::string& suffix) {
    return file.dataset("sums" + suffix).shape() == batch &&
           file.dataset("total" + suffix).shape().empty();
  };
  if (file.dataset("f").shape() != batch || !fits("") || (integer && !fits("_exact"))) {
    file.fail("matching its datasets with its deck");
  }
}

std::vector<SumRecord> ReductionReader::read(const std::string& name,
                                             const hdf5::Slab& slab) const {
  std::vector<double> values(slab.volume());
  std::vector<Digits> digits(values.size());
  file_.dataset(name).read(slab, H5T_NATIVE_DOUBLE, values.data());
  if (integer_)
    file_.dataset(name + "_exact").read(slab, *hdf5::string_type(sizeof(Digits)), digits.data());
  std::vector<SumRecord> sums(values.size());
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = {values[i], digits[i]};
  return sums;
}

std::vector<SumRecord> ReductionReader::sums(Index first, Index count) const {
  return read("sums", slab_of(first, count));
}

std::vector<Index> ReductionReader::numbers(Index first, Index count) const {
  std::vector<Index> values(count);
  file_.dataset("f").read(slab_of(first, count), H5T_NATIVE_INT64, values.data());
  return values;
}

SumRecord ReductionReader::total() const { return read("total", {}).front(); }

}  // namespace windward
