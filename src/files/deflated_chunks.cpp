#include "files/deflated_chunks.hpp"

#include <zlib.h>

#include <cmath>
#include <cstring>

#include "core/parallel.hpp"

namespace windward {
namespace {

using hdf5::Shape;

constexpr hsize_t chunks_ahead = 3;

/// Calls `visit(place)` for each place from `first` up to `end` in steps, with the last fastest.
template <class Visit>
void for_each_place(const Shape& first, const Shape& end, const Shape& step, Visit visit) {
  for (Shape place = first; place[0] < end[0];) {
    visit(place);
    std::size_t i = place.size() - 1;
    for (; (place[i] += step[i]) >= end[i] && i > 0; --i) place[i] = first[i];
  }
}

std::size_t position(const Shape& place, const Shape& start, const Shape& count) {
  std::size_t at = 0;
  for (std::size_t i = 0; i < place.size(); ++i) at = at * count[i] + place[i] - start[i];
  return at;
}

/// The shuffle filter stores the first bytes of all values, then the second, and so on.
std::vector<unsigned char> inflated(const std::vector<unsigned char>& stored, std::size_t count,
                                    std::size_t value_bytes, bool shuffled) {
  std::vector<unsigned char> bytes(count * value_bytes);
  uLongf size = bytes.size();
  if (uncompress(bytes.data(), &size, stored.data(), stored.size()) != Z_OK || size != bytes.size())
    return {};
  if (!shuffled) return bytes;
  std::vector<unsigned char> values(bytes.size());
  for (std::size_t byte = 0; byte < value_bytes; ++byte) {
    for (std::size_t i = 0; i < count; ++i) values[i * value_bytes + byte] = bytes[byte * count + i];
  }
  return values;
}

}  // namespace

std::unique_ptr<DeflatedChunks> DeflatedChunks::of(const hdf5::Dataset& dataset, const Shape& block,
                                                   std::size_t along) {
  const hdf5::Id creation(H5Dget_create_plist(dataset.id()));
  std::vector<H5Z_filter_t> filters(std::max(H5Pget_nfilters(*creation), 0));
  for (unsigned i = 0; i < filters.size(); ++i)
    filters[i] = H5Pget_filter2(*creation, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
  auto chunks = std::make_unique<DeflatedChunks>();
  chunks->shuffled_ = filters == std::vector{H5Z_FILTER_SHUFFLE, H5Z_FILTER_DEFLATE};
  if (host_cores() < 2 || (!chunks->shuffled_ && filters != std::vector{H5Z_FILTER_DEFLATE}))
    return nullptr;
  chunks->shape_ = dataset.shape();
  chunks->chunk_ = dataset.chunk_shape();
  chunks->along_ = along;
  chunks->value_bytes_ = H5Tget_size(*dataset.type());

  double count = 1;
  for (std::size_t i = 0; i < block.size(); ++i)
    count *= std::ceil(static_cast<double>(block[i]) / static_cast<double>(chunks->chunk_[i]));
  const auto bytes = static_cast<double>(chunks->value_bytes_ * hdf5::Slab{{}, chunks->chunk_}.volume());
  const bool repays = bytes >= 0x1p17 && count <= 16 && count * bytes <= 0x1p26;
  return repays && chunks->value_bytes_ <= sizeof(double) ? std::move(chunks) : nullptr;
}

DeflatedChunks::Chunk& DeflatedChunks::chunk_at(const hdf5::Dataset& dataset, const Shape& start) {
  const auto [place, is_new] = held_.try_emplace(start);
  Chunk& chunk = place->second;
  if (!is_new) return chunk;
  const auto count = static_cast<std::size_t>(hdf5::Slab{{}, chunk_}.volume());
  chunk.inflating = in_background(
      1, [this, &chunk, count, stored = dataset.stored_chunk(start, 2 * count * value_bytes_)] {
        chunk.bytes = inflated(stored, count, value_bytes_, shuffled_);
      });
  return chunk;
}

void DeflatedChunks::copy_out(const Bytes& chunk, const Shape& start, const hdf5::Slab& slab,
                              unsigned char* to) const {
  Shape first = start;
  Shape end = start;
  for (std::size_t i = 0; i < start.size(); ++i) {
    first[i] = std::max(start[i], slab.start[i]);
    end[i] = std::min(start[i] + chunk_[i], slab.start[i] + slab.count[i]);
  }
  Shape rows(start.size(), 1);
  rows.back() = end.back() - first.back();
  for_each_place(first, end, rows, [&](const Shape& row) {
    std::memcpy(to + value_bytes_ * position(row, slab.start, slab.count),
                &chunk[value_bytes_ * position(row, start, chunk_)], value_bytes_ * rows.back());
  });
}

bool DeflatedChunks::read(const hdf5::Dataset& dataset, const hdf5::Slab& slab, double* values) {
  if (slab.volume() == 0) return true;
  Shape first = slab.start;
  Shape end = slab.start;
  for (std::size_t i = 0; i < first.size(); ++i) {
    first[i] -= first[i] % chunk_[i];
    end[i] += slab.count[i];
  }
  Shape ahead = end;
  ahead[along_] = std::min(end[along_] + chunks_ahead * chunk_[along_], shape_[along_]);
  // Two times may be read by turns.
  std::erase_if(held_, [&](const auto& held) {
    const hsize_t at = held.first[along_];
    return at + chunk_[along_] < first[along_] || at >= ahead[along_] + chunk_[along_];
  });
  for (const Shape& until : {end, ahead})
    for_each_place(first, until, chunk_, [&](const Shape& start) { chunk_at(dataset, start); });

  bool whole = true;
  for_each_place(first, end, chunk_, [&](const Shape& start) {
    Chunk& chunk = chunk_at(dataset, start);
    if (chunk.inflating.valid()) chunk.inflating.get();
    whole = whole && !chunk.bytes.empty();
    if (whole) copy_out(chunk.bytes, start, slab, reinterpret_cast<unsigned char*>(values));
  });
  return whole && H5Tconvert(*dataset.type(), H5T_NATIVE_DOUBLE, slab.volume(), values, nullptr,
                             H5P_DEFAULT) >= 0;
}

}  // namespace windward
