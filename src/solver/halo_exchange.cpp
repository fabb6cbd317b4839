#include "solver/halo_exchange.hpp"

#include "backend/trace.hpp"
#include "core/stopwatch.hpp"

namespace windward {

HaloExchange::HaloExchange(const HaloPlan& plan, const Team& team,
                           const std::vector<std::unique_ptr<Tile>>& tiles, Memory messages)
    : plan_(plan),
      team_(team),
      tiles_(tiles),
      mailboxes_(team.size()),
      message_memory_(messages),
      messages_(team.ranks()) {
  team.each([&](int worker) {
    Device& device = team.device(worker);
    const TileHalo& halo = plan.tiles[worker];
    mailboxes_[worker] = {device.allocate(halo.outbox_size, Memory::device),
                          device.allocate(halo.inbox_size, Memory::device), device.make_event(),
                          device.make_event(), device.make_event()};
  });
  if (plan.outgoing_size + plan.incoming_size > 0) {
    outgoing_ = team.device(0).allocate(plan.outgoing_size, messages);
    incoming_ = team.device(0).allocate(plan.incoming_size, messages);
  }
  for (const TileHalo& halo : plan.tiles) bytes_each_ += halo.outbox_size * Index{sizeof(double)};
}

HaloExchange::~HaloExchange() {
  // After a failure in the middle of an exchange, MPI may use these until the job ends.
  if (!messages_.in_flight()) return;
  outgoing_.abandon();
  incoming_.abandon();
}

const char* HaloExchange::transport() const {
  if (!team_.on_gpus()) return "host";
  return team_.ranks().size() == 1 || message_memory_ == Memory::device ? "device" : "staged";
}

HaloExchange::Mailbox* HaloExchange::local(int tile) {
  const int worker = tile - team_.first();
  return worker >= 0 && worker < team_.size() ? &mailboxes_[worker] : nullptr;
}

void HaloExchange::pack() {
  const Trace trace("pack halos");
  ++exchanges_;
  team_.each([&](int worker) { pack(worker); });
}

void HaloExchange::pack(int worker) {
  const TileHalo& halo = plan_.tiles[worker];
  Device& device = team_.device(worker);
  Mailbox& mine = mailboxes_[worker];
  const std::span<double> field = tiles_[worker]->field();
  device.copy_blocks(field, field, halo.wraps);
  if (!between_tiles()) return;

  for (const Parcel& parcel : halo.sent) {
    // The receiver may still be copying the last parcel out of this outbox.
    if (const Mailbox* theirs = local(parcel.to_tile))
      device.wait(Queue::compute, *theirs->fetched);
  }
  device.copy_blocks(mine.outbox, field, halo.packs);
  mine.packed->record(Queue::compute);
  // This also keeps the next parcels out of the inbox until the last are unpacked.
  device.wait(Queue::transfer, *mine.packed);
  for (const Parcel& parcel : halo.sent) {
    if (local(parcel.to_tile) != nullptr) continue;
    device.copy(outgoing_.part(parcel.elsewhere, parcel.count),
                mine.outbox.part(parcel.in_box, parcel.count), Queue::transfer);
  }
  mine.posted->record(Queue::transfer);
}

void HaloExchange::send() {
  if (!outgoing_) return;
  const Trace trace("send halos");
  // Once this exchange's parcels are posted, the last one's have left `incoming_` too.
  // The first worker comes last, which leaves its GPU current for MPI.
  for (int worker = team_.size() - 1; worker >= 0; --worker)
    mailboxes_[worker].posted->synchronize();
  for (const auto& [rank, message] : plan_.incoming) {
    messages_.receive(rank, incoming_.part(message.first, message.count));
  }
  for (const auto& [rank, message] : plan_.outgoing) {
    messages_.send(rank, outgoing_.part(message.first, message.count));
  }
}

void HaloExchange::receive() {
  if (!between_tiles()) return;
  const Trace trace("receive halos");
  if (outgoing_) wait_seconds_ += seconds_of([&] { messages_.wait(); });
  team_.each([&](int worker) { unpack(worker); });
}

void HaloExchange::unpack(int worker) {
  const TileHalo& halo = plan_.tiles[worker];
  Device& device = team_.device(worker);
  Mailbox& mine = mailboxes_[worker];
  for (const Parcel& parcel : halo.received) {
    const Mailbox* theirs = local(parcel.from_tile);
    if (theirs != nullptr) device.wait(Queue::transfer, *theirs->packed);
    const Buffer& from = theirs != nullptr ? theirs->outbox : incoming_;
    device.copy(mine.inbox.part(parcel.in_box, parcel.count),
                from.part(parcel.elsewhere, parcel.count), Queue::transfer);
  }
  mine.fetched->record(Queue::transfer);
  device.wait(Queue::compute, *mine.fetched);
  device.copy_blocks(tiles_[worker]->field(), mine.inbox, halo.unpacks);
}

}  // namespace windward
