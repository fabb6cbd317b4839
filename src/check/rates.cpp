// Each rate is the best of several short tries: anything else on the machine only ever slows one.

#include <fmt/format.h>

#include <algorithm>

#include "check/trials.hpp"
#include "core/hash.hpp"
#include "core/stopwatch.hpp"

namespace windward {
namespace {

constexpr Index transfer_count = Index{1} << 21;
constexpr double transfer_bytes = 8.0 * transfer_count;

double best_seconds(Device& device, int tries, const std::function<void()>& work) {
  double best = std::numeric_limits<double>::infinity();
  for (int i = 0; i < tries; ++i) {
    best = std::min(best, seconds_of([&] {
                      work();
                      device.finish();
                    }));
  }
  return best;
}

void fill_pattern(double* values, Index count) {
  for (Index i = 0; i < count; ++i) values[i] = noise(0, i);
}

void expect_pattern(const double* values, Index count, const char* journey, Finding& finding) {
  for (Index i = 0; i < count; ++i) {
    if (values[i] == noise(0, i)) continue;
    return finding.condemn(Verdict::wrong, fmt::format("after {}, value {} is {} instead of {}",
                                                       journey, i, values[i], noise(0, i)));
  }
}

}  // namespace

void measure_rates(const Team& solo, Finding& finding) {
  Device& device = solo.device(0);
  // Well beyond any cache, unless so many cores take turns that it would be too long.
  const Index count =
      solo.on_gpus() ? Index{1} << 26
                     : std::max((Index{1} << 26) / std::max(cores_of_node(), 4), Index{1} << 22);
  const Buffer from = device.allocate(count, Memory::device);
  const Buffer to = device.allocate(count, Memory::device);
  finding.note_rate(memory_rate.key,
                    16.0 * static_cast<double>(count) /
                        best_seconds(device, 6, [&] { device.copy(to, from, Queue::compute); }));

  double done = 0;
  const double seconds =
      best_seconds(device, 12, [&] { done = device.spin(solo.on_gpus() ? 3e10 : 1e7); });
  finding.note_rate(fma_rate.key, done / seconds);
  if (!solo.on_gpus()) return;

  const Buffer host = device.allocate(transfer_count, Memory::pinned);
  fill_pattern(host.data(), transfer_count);
  finding.note_rate(upload_rate.key, transfer_bytes / best_seconds(device, 8, [&] {
                                       device.copy(to, host, Queue::transfer);
                                     }));
  std::fill_n(host.data(), transfer_count, 0.0);
  finding.note_rate(download_rate.key, transfer_bytes / best_seconds(device, 8, [&] {
                                         device.copy(host, to.part(0, transfer_count),
                                                     Queue::transfer);
                                       }));
  expect_pattern(host.data(), transfer_count, "an upload and a download", finding);
}

void test_peer_link(Device& from, Device& to, Finding& finding) {
  const Buffer source = from.allocate(transfer_count, Memory::device);
  const Buffer destination = to.allocate(transfer_count, Memory::device);
  const BlockCopy all = BlockCopy::run(transfer_count);
  std::vector<double> values(transfer_count);
  fill_pattern(values.data(), transfer_count);
  from.upload(source, values, all);
  finding.note_rate(link_rate.key, transfer_bytes / best_seconds(to, 8, [&] {
                                     to.copy(destination, source, Queue::transfer);
                                   }));
  to.download(values, destination, all);
  expect_pattern(values.data(), transfer_count, "the copy", finding);
}

void test_rank_link(const Communicator& ranks, int other, bool leads, Device* device,
                    Finding& finding) {
  constexpr Index count = Index{1} << 18;
  constexpr int tries = 16;
  std::vector<double> sent(count);
  std::vector<double> received(count);
  fill_pattern(sent.data(), count);
  try {
    if (device != nullptr) {
      const Buffer outbox = device->allocate(count, Memory::device);
      device->upload(outbox, sent, BlockCopy::run(count));
      device->copy(sent, outbox, Queue::transfer);
      device->finish();
    }
  } catch (const Error& error) {  // the other rank is waiting all the same
    finding.condemn(Verdict::unusable, error.what());
  }

  Messages messages(ranks, "a test message");
  for (int i = 0; i < tries; ++i) {
    const double seconds = seconds_of([&] {
      for (const bool sends : {leads, !leads}) {
        sends ? messages.send(other, sent) : messages.receive(other, received);
        messages.wait();
      }
    });
    finding.note_rate(link_rate.key, 16.0 * count / seconds);
  }
  expect_pattern(received.data(), count, "the message", finding);
}

}  // namespace windward
