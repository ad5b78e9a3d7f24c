// Remembers who wrote and read each byte of global memory during a launch, so
// that a race is found whatever order blocks and warps run in.

#ifndef INGOT_TEST_SIMULATOR_PTX_GLOBALRACES_H
#define INGOT_TEST_SIMULATOR_PTX_GLOBALRACES_H

#include "Program.h"

#include <unordered_map>

namespace simulator {

class GlobalRaces {
public:
  /// Each checks and records one lane's aligned access.
  void read(const Warp &warp, const Step &step, unsigned lane, uint64_t address,
            unsigned bytes);
  /// Unless it `changes` memory, its order with other writes cannot matter.
  void write(const Warp &warp, const Step &step, unsigned lane,
             uint64_t address, bool changes);

private:
  /// One access, or several reads that nothing orders among themselves.
  struct Stamp {
    /// How far apart their threads are.
    enum Spread : uint8_t { None, Thread, Lanes, Warps, Blocks };
    uint32_t block, blockBarriers, warpBarriers;
    uint16_t thread;
    Spread spread;

    static Stamp of(const Warp &warp, unsigned lane);
    /// What lies between this and a later access, if no barrier does.
    Spread raceWith(const Stamp &later) const;
  };
  struct Cell {
    Stamp write, read;
  };
  static constexpr uint64_t kPageBytes = 1024;

  Cell *cellsAt(uint64_t address);
  static void check(const Warp &warp, const Step &step, unsigned lane,
                    uint64_t address, Stamp::Spread race, const char *order);

  std::unordered_map<uint64_t, std::array<Cell, kPageBytes>> pages;
};

} // namespace simulator

#endif // INGOT_TEST_SIMULATOR_PTX_GLOBALRACES_H
