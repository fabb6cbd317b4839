#include "backend/cpu/cpu_device.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "core/error.hpp"
#include "core/stopwatch.hpp"
#include "core/text.hpp"

namespace windward::cpu {
namespace {

bool streams(const Stencil& stencil) { return stencil.uniform && !stencil.limited(); }

class AlreadyReached final : public Event {
 public:
  void record(Queue /*queue*/) override {}
  void synchronize() const override {}
};

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(const Kernels& kernels) : kernels_(kernels) {}

  [[nodiscard]] bool asynchronous() const override { return false; }
  void befriend(int /*gpu*/) override {}

  Buffer allocate(Index count, Memory /*memory*/) override {
    Buffer buffer = map_pages(count);
    constexpr Index page = 4096 / sizeof(double);
    for (Index i = 0; i < count; i += page) buffer.get()[i] = 0;
    return buffer;
  }

  void copy(double* to, const double* from, Index count, Queue /*queue*/) override {
    std::copy_n(from, count, to);
  }
  void copy_blocks(double* to, const double* from, std::span<const BlockCopy> blocks) override {
    for (const BlockCopy& block : blocks) copy_block(to, from, block);
  }
  void upload(double* to, std::span<const double> from, const BlockCopy& block) override {
    copy_block(to, from.data(), block);
  }
  void download(std::span<double> to, const double* from, const BlockCopy& block) override {
    copy_block(to.data(), from, block);
  }

  [[nodiscard]] Kernel kernel(const Stencil& stencil, const Index3& extents,
                              Index most_steps) const override {
    const Blocking blocking =
        streams(stencil) ? strip_blocking(stencil.axes) : box_blocking(stencil);
    const auto depth = static_cast<int>(std::min<Index>(blocking.depth, most_steps));
    const auto name = [&](const char* kind) {
      return fmt::format("{}, {}", kind, kernels_.instruction_set);
    };
    if (depth == 1 && stencil.sweep_arrays() == 0) return {name("one step"), "whole rows", 1};
    const Box block = Box{{}, blocking.shape}.intersect({{}, extents});
    return {name(streams(stencil) ? "strips" : "boxes"),
            "blocks of " + shape_text(block.extents(), stencil.axes), depth};
  }

  void advance(const Pass& pass) override {
    const bool strips = streams(pass.stencil) && pass.steps > 1;
    (strips ? kernels_.advance_strips : kernels_.advance_boxes)(pass, workspace_.get());
  }

  std::unique_ptr<Event> make_event() override { return std::make_unique<AlreadyReached>(); }
  void wait(Queue /*queue*/, const Event& /*event*/) override {}
  void finish() override { stop_clock(); }

  void start_clock() override {
    if (!clock_) clock_.emplace();
  }
  void stop_clock() override {
    if (clock_) busy_seconds_ += clock_->seconds();
    clock_.reset();
  }
  [[nodiscard]] double busy_seconds() const override { return busy_seconds_; }

  double spin(double count) override { return kernels_.spin(count); }

 private:
  const Kernels& kernels_;
  Buffer workspace_ = map_pages(workspace_size);
  std::optional<Stopwatch> clock_;
  double busy_seconds_ = 0;
};

}  // namespace

Buffer map_pages(Index count) {
  const std::size_t bytes = std::max<Index>(count, 1) * sizeof(double);
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) {
    throw MachineError(
        fmt::format("cannot allocate {} of host memory; use a smaller problem or more nodes",
                    bytes_text(static_cast<double>(bytes))));
  }
  if (count > workspace_size) madvise(pages, bytes, MADV_HUGEPAGE);
  return {static_cast<double*>(pages), [bytes](double* data) { munmap(data, bytes); }};
}

std::vector<const Kernels*> usable_kernels() {
  std::vector<const Kernels*> usable;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    usable.push_back(&avx512::kernels);
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    usable.push_back(&avx2::kernels);
  }
#endif
  usable.push_back(&baseline::kernels);
  return usable;
}

const Kernels& chosen_kernels() {
  const std::vector<const Kernels*> usable = usable_kernels();
  const char* wanted = std::getenv("WINDWARD_CPU_ISA");
  if (wanted == nullptr || *wanted == '\0') return *usable.front();
  std::vector<std::string> names;
  for (const Kernels* kernels : usable) {
    if (lower_case(kernels->instruction_set) == lower_case(wanted)) return *kernels;
    names.emplace_back(kernels->instruction_set);
  }
  throw MachineError(fmt::format("WINDWARD_CPU_ISA is '{}', but this processor offers only {}",
                                 wanted, fmt::join(names, ", ")));
}

std::unique_ptr<Device> make_device(const Kernels& kernels) {
  return std::make_unique<CpuDevice>(kernels);
}

}  // namespace windward::cpu
