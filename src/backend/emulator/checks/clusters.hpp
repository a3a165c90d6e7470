#pragma once

#include "backend/emulator/execution/access.hpp"

/// A block's shared memory is there only from its start to its exit. Peers and asynchronous copies must keep
/// to that.
namespace warpfuzz::checks {

PeerAccess peer_access(const emulator::Access& access, uint32_t lane);
/// Notes an access to a peer's memory, and reports it if nothing shows that the peer has started.
void visit_peer(const emulator::Access& access);
/// Reports what has used the block's memory and was not known to be over when its last thread exited. Call it
/// once its whole cluster has ended.
void judge_exit(emulator::Block& block);

}  // namespace warpfuzz::checks
