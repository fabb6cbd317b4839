#pragma once

// One vector register of doubles, for the instruction set that this file is compiled for. Code
// that includes it goes in namespace WINDWARD_ISA, so that the compilations do not collide.

#include <cmath>
#include <cstring>

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "backend/cell.hpp"

namespace windward::cpu::WINDWARD_ISA {

#if defined(__AVX512F__)
inline constexpr int lane_count = 8;
inline constexpr int register_count = 32;
inline constexpr const char* instruction_set = "AVX-512";
#elif defined(__AVX2__)
inline constexpr int lane_count = 4;
inline constexpr int register_count = 16;
inline constexpr const char* instruction_set = "AVX2";
#else
inline constexpr int lane_count = 2;
inline constexpr int register_count = 16;
inline constexpr const char* instruction_set = "baseline";
#endif

struct Lanes {
  using Vector [[gnu::vector_size(lane_count * sizeof(double))]] = double;
  using Unaligned [[gnu::vector_size(lane_count * sizeof(double)), gnu::aligned(8)]] = double;
  Vector v;

  WINDWARD_CELL static Lanes all(double value) { return {value - Vector{}}; }
  WINDWARD_CELL static Lanes load(const double* from) {
    return {*reinterpret_cast<const Unaligned*>(from)};
  }
  WINDWARD_CELL void store(double* to) const { *reinterpret_cast<Unaligned*>(to) = v; }
};

/// Rows are short, and memcpy's string instructions are slow to start on some processors.
WINDWARD_CELL void copy_cells(const double* from, Index count, double* to) {
  if (count < lane_count) return (void)std::copy_n(from, count, to);
  for (Index i = 0; i < count; i += lane_count) {
    const Index at = std::min(i, count - lane_count);
    Lanes::load(from + at).store(to + at);
  }
}

WINDWARD_CELL Lanes operator*(Lanes a, Lanes b) { return {a.v * b.v}; }

WINDWARD_CELL Lanes fma(Lanes a, Lanes b, Lanes c) {
#if defined(__AVX512F__)
  return {_mm512_fmadd_pd(a.v, b.v, c.v)};
#elif defined(__AVX2__)
  return {_mm256_fmadd_pd(a.v, b.v, c.v)};
#else
  return {Lanes::Vector{std::fma(a.v[0], b.v[0], c.v[0]), std::fma(a.v[1], b.v[1], c.v[1])}};
#endif
}

/// Each lane's left neighbour, where `before` holds the cells just left of `here`.
WINDWARD_CELL Lanes left_of(Lanes here, Lanes before) {
#if defined(__AVX512F__)
  return {_mm512_castsi512_pd(_mm512_maskz_alignr_epi64(0xff, _mm512_castpd_si512(here.v),
                                                        _mm512_castpd_si512(before.v), 7))};
#elif defined(__AVX2__)
  return {_mm256_shuffle_pd(_mm256_permute2f128_pd(before.v, here.v, 0x21), here.v, 0b0101)};
#else
  return {Lanes::Vector{before.v[1], here.v[0]}};
#endif
}

}  // namespace windward::cpu::WINDWARD_ISA
