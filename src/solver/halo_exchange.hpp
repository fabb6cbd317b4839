#pragma once

#include <memory>
#include <vector>

#include "comm/halo_plan.hpp"
#include "solver/tile.hpp"
#include "team/team.hpp"

namespace windward {

/// Fills the halos of a rank's tiles.
///
///   tile -> outbox -+------------- peer copy --------------+-> inbox -> halo
///                   +-> outgoing ---- MPI ----> incoming --+
///
/// An exchange is `pack`, `send` and `receive`, called by the main thread. Work that needs no halo
/// can go between them. On GPUs, events order the copies, and the host waits only for MPI's sake.
class HaloExchange {
 public:
  HaloExchange(const HaloPlan& plan, const Team& team,
               const std::vector<std::unique_ptr<Tile>>& tiles, Memory messages = Memory::pinned);

  ~HaloExchange();
  HaloExchange(const HaloExchange&) = delete;
  HaloExchange& operator=(const HaloExchange&) = delete;

  void pack();
  void send();
  void receive();

  /// Whether anything travels between this rank and others, or between any of its tiles and others.
  [[nodiscard]] bool between_ranks() const { return !plan_.incoming.empty(); }
  [[nodiscard]] bool between_tiles() const { return bytes_each_ > 0 || between_ranks(); }

  /// Sent by this rank's tiles to other tiles, so far.
  [[nodiscard]] Index bytes() const { return bytes_each_ * exchanges_; }
  /// Spent in waiting for other ranks' messages.
  [[nodiscard]] double wait_seconds() const { return wait_seconds_; }
  /// Where halos are when they pass between workers: "host", "device" or "staged".
  [[nodiscard]] const char* transport() const;

 private:
  struct Mailbox {
    Buffer outbox, inbox;
    /// The outbox is full; its parcels for other ranks are in `outgoing_`; the inbox is full.
    std::unique_ptr<Event> packed, posted, fetched;
  };

  /// The mailbox of a tile of this rank, or null.
  Mailbox* local(int tile);
  void pack(int worker);
  void unpack(int worker);

  const HaloPlan& plan_;
  const Team& team_;
  const std::vector<std::unique_ptr<Tile>>& tiles_;
  std::vector<Mailbox> mailboxes_;
  /// In pinned memory, or on the first worker's GPU.
  Memory message_memory_;
  Buffer outgoing_, incoming_;
  Messages messages_;
  Index bytes_each_ = 0;
  Index exchanges_ = 0;
  double wait_seconds_ = 0;
};

}  // namespace windward
