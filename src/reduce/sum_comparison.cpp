#include "reduce/sum_comparison.hpp"

#include <fmt/format.h>

#include "comm/progress.hpp"
#include "core/text.hpp"

namespace windward {

std::vector<reference::Sum> reference_sums(const Reduction& reduction, const Block& block) {
  constexpr Index chunk_values = 1 << 17;
  std::vector<reference::Sum> sums(block.rows.size());
  std::vector<double> a;
  std::vector<double> b;
  const Chunks chunks(block, chunk_values);
  for (Index which = 0; which < chunks.count(); ++which) {
    const Block chunk = chunks[which];
    const Index length = chunk.elements.size();
    if (chunk.rows.first == block.rows.first) {
      a.resize(reduction.a.limbs() * length);
      reduction.a.fill({{0, 1}, chunk.elements}, a.data());
    }
    b.resize(reduction.b.limbs() * chunk.size());
    reduction.b.fill(chunk, b.data());

    for (Index in_b = 0; in_b < std::ssize(b); in_b += length) {
      reference::Sum& sum =
          sums[chunk.rows.first - block.rows.first + in_b % chunk.size() / length];
      for (Index in_a = 0; in_a < std::ssize(a); in_a += length) {
        for (Index i = 0; i < length; ++i) sum.add_product(a[in_a + i], b[in_b + i]);
      }
    }
  }
  return sums;
}

void SumComparison::compare(const Block& block, std::span<const SumRecord> sums,
                            const std::function<std::string(Index)>& blame) {
  const std::vector<reference::Sum> expected = reference_sums(reduction_, block);
  compared_ += block.rows.size();
  products_ += block.size();
  for (Index i = 0; i < block.rows.size(); ++i) {
    total_.add(expected[i]);
    const SumRecord right = SumRecord::of(expected[i], reduction_.integer());
    if (sums[i] == right || ++unequal_ > 1) continue;
    const Index row = block.rows.first + i;
    const bool same_digits = sums[i].digits == right.digits;
    first_fault_ = fmt::format("the sum for f = {}{} is {} instead of {}{}", row,
                               block.elements.size() == reduction_.length
                                   ? ""
                                   : fmt::format(", over elements {} to {},", block.elements.first,
                                                 block.elements.end - 1),
                               same_digits ? fmt::format("{}", sums[i].value) : sums[i].text(),
                               right.text(), blame ? ", on " + blame(row) : "");
  }
}

void SumComparison::compare_total(const SumRecord& total) {
  ++compared_;
  if (total == reference_total() || ++unequal_ > 1) return;
  first_fault_ =
      fmt::format("the total is {} instead of {}", total.text(), reference_total().text());
}

VerifyReport SumComparison::report(const Communicator& ranks, VerifyMode mode) const {
  VerifyReport report{mode, ranks.sum(compared_), ranks.sum(unequal_),
                      static_cast<double>(ranks.sum(products_)) /
                          static_cast<double>(reduction_.count * reduction_.length)};
  if (report.unequal == 0) return report;
  report.fault = fmt::format("{} of {} compared values differ from the serial reference: {}",
                             count_text(report.unequal), count_text(report.compared),
                             ranks.first_text(first_fault_));
  return report;
}

FileVerdict verify_reduction(const std::filesystem::path& path) {
  const hdf5::File file = hdf5::File::open(path);
  const ResultHeader header = read_header(file, path);
  ReductionDeck deck =
      parse_reduction(Deck(header.deck, "the deck in " + path.string(), path.parent_path()));
  find_inputs(deck.arrays(), header.inputs, path);
  const Reduction reduction(deck);
  const ReductionReader reader(file, reduction.count, reduction.integer());

  const Communicator alone;
  FileVerdict verdict;
  SumComparison comparison(reduction);
  Progress progress(alone, "sum", 0, reduction.count);
  const Index at_once =
      std::clamp<Index>((Index{1} << 26) / reduction.length, 1, Chunks::most_rows);
  for (Index first = 0; first < reduction.count; first += at_once) {
    const Index count = std::min(at_once, reduction.count - first);
    comparison.compare({{first, first + count}, {0, reduction.length}}, reader.sums(first, count));
    Index expected = first;
    for (const Index number : reader.numbers(first, count)) {
      if (number != expected && verdict.failures.empty())
        verdict.failures.push_back(fmt::format("f[{0}] is {1} instead of {0}", expected, number));
      ++expected;
    }
    progress.show(first + count);
  }
  comparison.compare_total(reader.total());

  verdict.verify = comparison.report(alone, VerifyMode::full);
  if (verdict.verify.fault) verdict.failures.push_back(*verdict.verify.fault);
  verdict.contents = fmt::format("{} of {}", count_text(reduction.count, "sum"),
                                 count_text(reduction.length, "product"));
  return verdict;
}

}  // namespace windward
