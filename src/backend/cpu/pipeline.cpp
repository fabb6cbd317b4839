#include "backend/cpu/pipeline.hpp"

#include <algorithm>
#include <stdexcept>

namespace windward::cpu {
namespace {

/// Rows start on a cache line, and have one to spare at each end.
constexpr Index line = 8;
constexpr int arrays = 5;
constexpr Stream output{4};

}  // namespace

struct Pipeline::Source {
  /// Where cell 0 of the first row would be.
  double* origin = nullptr;
  /// Of a result: the ticks from a row's own to the one that makes it, and the rows in its ring.
  Index lag = 0;
  std::uint32_t rows = 0;
  Index pitch = 0;
};

struct Pipeline::Link {
  Operation operation;
  Box box;
  Terms terms;
  std::vector<Stream> inputs;
  int first_result;
  int results;
  Index lag = 0;
};

Pipeline::Pipeline(const Pass& pass, const Box& block)
    : pass_(pass), block_(block), outer_(block.grown(pass.stencil.reach.times(pass.steps))) {
  for (const double* array : {pass.courant[0], pass.courant[1], pass.courant[2], pass.in})
    sources_.push_back({const_cast<double*>(array)});
  sources_.push_back({pass.out});
}

Pipeline::~Pipeline() = default;

Index Pipeline::distance(const Index3& shift) const {
  return shift[1] + shift[2] * outer_.extent(1);
}

int Pipeline::add(Operation operation, const Box& box, Terms terms, std::span<const Stream> inputs,
                  int results) {
  Link link{operation, box, terms, {inputs.begin(), inputs.end()}, static_cast<int>(sources_.size()), results};
  link.box.lo[0] -= wrap(box.lo[0], line);
  for (const Stream& input : inputs) {
    if (input.source >= arrays) link.lag = std::max(link.lag, sources_[input.source].lag + distance(input.shift));
  }
  for (const Stream& input : inputs) {
    if (input.source < arrays) continue;
    Source& source = sources_[input.source];
    source.rows = std::max<Index>(source.rows, link.lag - distance(input.shift) - source.lag + 1);
  }
  sources_.insert(sources_.end(), results, {nullptr, link.lag, 1});
  links_.push_back(std::move(link));
  return links_.back().first_result;
}

void Pipeline::lay_out(std::span<double> workspace) {
  // An odd number of cache lines apart, so that rows do not compete for sets.
  const Index first = outer_.lo[0] - wrap(outer_.lo[0], line) - line;
  const Index pitch = round_up(outer_.hi[0] + 2 * line - first, 2 * line) | line;
  Index used = 0;
  for (Source& source : std::span(sources_).subspan(arrays)) {
    source.origin = workspace.data() + used - first;
    source.pitch = pitch;
    used += source.rows * pitch;
  }
  if (used > std::ssize(workspace)) throw std::logic_error("a block outgrew the CPU's workspace");
}

double* Pipeline::row_of(const Stream& stream, Index number, const Index3& cell) const {
  const Source& source = sources_[stream.source];
  if (stream.source < arrays) return source.origin + pass_.offset(cell) + pass_.offset(stream.shift);
  const auto slot = static_cast<std::uint32_t>(number + distance(stream.shift)) % source.rows;
  return source.origin + slot * source.pitch + cell[0] + stream.shift[0];
}

void Pipeline::take(const Link& link, Index number, const std::array<const double*, 2>& coming) const {
  if (number < 0) return;
  const auto height = static_cast<std::uint32_t>(outer_.extent(1));
  const Index3 cell{link.box.lo[0], outer_.lo[1] + static_cast<std::uint32_t>(number) % height,
                    outer_.lo[2] + static_cast<std::uint32_t>(number) / height};
  if (cell[1] < link.box.lo[1] || cell[1] >= link.box.hi[1] || cell[2] < link.box.lo[2] || cell[2] >= link.box.hi[2])
    return;
  Row row{pass_, link.terms, cell, link.box.extent(0), {}, {}, coming};
  for (std::size_t i = 0; i < link.inputs.size(); ++i) row.in[i] = row_of(link.inputs[i], number, cell);
  for (int i = 0; i < link.results; ++i) row.out[i] = row_of({link.first_result + i}, number, cell);
  link.operation(row);
}

void Pipeline::run(Stream result, Operation store, std::span<double> workspace) {
  add(store, block_, {}, {&result, 1}, 0);
  Link& last = links_.back();
  last = {store, block_, {}, {result}, output.source, 1, last.lag};
  lay_out(workspace);

  // The first operations ask for the rows that the next tick is the first to touch, two each.
  std::vector<Stream> wanted{field(), output};
  for (int axis = 0; axis < pass_.stencil.axes && !pass_.stencil.uniform; ++axis)
    wanted.push_back(courant(axis).at(axis, 1));
  if (!pass_.stencil.limited()) wanted[0] = field().at(pass_.stencil.axes - 1, 1);
  const Index rows = outer_.extent(1) * outer_.extent(2);
  const Box firsts = outer_.with(0, outer_.lo[0], outer_.lo[0] + 1);
  for (Index tick = 0; tick < rows + last.lag; ++tick) {
    const Index3 read = firsts.cell(tick + 1);
    const Index3 written = firsts.cell(std::max<Index>(tick + 1 - last.lag, 0));
    std::array<const double*, 2> coming{};
    for (std::size_t i = 0; i < links_.size(); ++i) {
      for (std::size_t k = 2 * i; k < std::min(2 * i + 2, wanted.size()); ++k)
        coming[k % 2] = row_of(wanted[k], 0, wanted[k].source == output.source ? written : read);
      take(links_[i], tick - links_[i].lag, coming);
    }
  }
}

}  // namespace windward::cpu
