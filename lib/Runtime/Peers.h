// Finds the other copies of the runtime in this process. Each model has one,
// whose symbols are local, so each marks its list of pools with an ELF note.

#ifndef INGOT_RUNTIME_PEERS_H
#define INGOT_RUNTIME_PEERS_H

#include <stdatomic.h>
#include <stdbool.h>

/// The note's type. Copies share threads only if theirs are equal, so change it
/// with the layout or the use of Peer, or of the structs in SharedPool.c.
#define INGOT_SHARING_VERSION 0x49500001

typedef struct Peer {
  atomic_int lock;
  _Atomic(struct Member *) members;
} Peer;

#pragma GCC visibility push(hidden)

extern Peer ingot_rt_peer;

/// Calls `visit` on each peer until it returns true, and then `finish`. No
/// library is unloaded meanwhile, and no other such search runs.
void ingot_rt_search_peers(bool (*visit)(Peer *, void *),
                           void (*finish)(void *), void *state);

#pragma GCC visibility pop

#endif // INGOT_RUNTIME_PEERS_H
