#include "GlobalRaces.h"
#include "Warp.h"

#include <algorithm>
#include <cinttypes>

using namespace simulator;

GlobalRaces::Stamp GlobalRaces::Stamp::of(const Warp &warp, unsigned lane) {
  const Block &block = warp.block;
  auto [x, y, z] = block.id;
  return {(z * block.launch.grid[1] + y) * block.launch.grid[0] + x,
          uint32_t(block.counts.barriers), warp.barriers,
          uint16_t(warp.thread(lane)), Thread};
}

GlobalRaces::Stamp::Spread
GlobalRaces::Stamp::raceWith(const Stamp &later) const {
  if (spread == None)
    return None;
  if (spread == Blocks || block != later.block)
    return Blocks;
  if (blockBarriers != later.blockBarriers)
    return None;
  if (spread == Warps || thread / kLanes != later.thread / kLanes)
    return Warps;
  if (warpBarriers != later.warpBarriers)
    return None;
  return spread == Lanes || thread != later.thread ? Lanes : None;
}

GlobalRaces::Cell *GlobalRaces::cellsAt(uint64_t address) {
  return &pages[address / kPageBytes][address % kPageBytes];
}

void GlobalRaces::check(const Warp &warp, const Step &step, unsigned lane,
                        uint64_t address, Stamp::Spread race,
                        const char *order) {
  if (race != Stamp::None)
    warp.fail(step, lane, Fault::Other,
              format("races with another %s for global address 0x%" PRIx64
                     " (%s)",
                     race == Stamp::Blocks  ? "block"
                     : race == Stamp::Warps ? "warp"
                                            : "lane",
                     address, order));
}

void GlobalRaces::read(const Warp &warp, const Step &step, unsigned lane,
                       uint64_t address, unsigned bytes) {
  const Stamp now = Stamp::of(warp, lane);
  Cell *cells = cellsAt(address);
  for (unsigned i = 0; i < bytes; ++i) {
    Cell &cell = cells[i];
    check(warp, step, lane, address + i, cell.write.raceWith(now),
          "read after write");
    Stamp::Spread spread = std::max(cell.read.raceWith(now), Stamp::Thread);
    cell.read = now;
    cell.read.spread = spread;
  }
}

void GlobalRaces::write(const Warp &warp, const Step &step, unsigned lane,
                        uint64_t address, bool changes) {
  const Stamp now = Stamp::of(warp, lane);
  Cell *cells = cellsAt(address);
  for (unsigned i = 0; i < step.accessBytes; ++i) {
    Cell &cell = cells[i];
    check(warp, step, lane, address + i, cell.read.raceWith(now),
          "write after read");
    Stamp::Spread race = cell.write.raceWith(now);
    if (changes)
      check(warp, step, lane, address + i, race, "write after write");
    cell.write = now;
    cell.write.spread = std::max(race, Stamp::Thread);
  }
}
