#include "windward/exact.hpp"

#include <stdexcept>

#include "exact/products.hpp"

namespace windward {

double exact_sum(std::span<const double> values) {
  Accumulator sum;
  sum.add(values);
  return sum.value();
}

double exact_dot(std::span<const double> a, std::span<const double> b) {
  Accumulator sum;
  sum.add_products(a, b);
  return sum.value();
}

double exact_sum(DeviceSpan values, CUstream_st* stream) {
  return accumulate(values, stream).value();
}

double exact_dot(DeviceSpan a, DeviceSpan b, CUstream_st* stream) {
  return accumulate_products(a, b, stream).value();
}

Accumulator accumulate(DeviceSpan values, CUstream_st* stream) {
  return accumulate_on_gpu(nullptr, values.data, static_cast<std::int64_t>(values.size), stream);
}

Accumulator accumulate_products(DeviceSpan a, DeviceSpan b, CUstream_st* stream) {
  if (a.size != b.size) throw std::invalid_argument("accumulate_products: the lengths differ");
  if (a.size > 0 && a.data == nullptr)
    throw std::invalid_argument("accumulate_products: a is null");
  return accumulate_on_gpu(a.data, b.data, static_cast<std::int64_t>(a.size), stream);
}

#ifndef WINDWARD_WITH_CUDA
Accumulator accumulate_on_gpu(const double* /*a*/, const double* /*b*/, std::int64_t /*length*/,
                              CUstream_st* /*stream*/) {
  throw std::runtime_error("Windward was built without CUDA, and cannot sum in device memory");
}
#endif

}  // namespace windward
