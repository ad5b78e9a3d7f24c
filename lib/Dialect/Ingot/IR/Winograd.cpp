// The matrices come from interpolating at 0, ±1 and infinity, and for the
// larger tile at ±2 as well. All fractions are in G, which is applied to the
// weights at compile time.

#include "ingot/Dialect/Ingot/IR/Winograd.h"

#include <cassert>

namespace ingot {

// clang-format off
static constexpr double kInput2[] = {
    1,  0, -1,  0,
    0,  1,  1,  0,
    0, -1,  1,  0,
    0,  1,  0, -1};
static constexpr double kFilter2[] = {
    1,    0,   0,
    0.5,  0.5, 0.5,
    0.5, -0.5, 0.5,
    0,    0,   1};
static constexpr double kOutput2[] = {
    1, 1,  1,  0,
    0, 1, -1, -1};

static constexpr double kInput4[] = {
    4,  0, -5,  0, 1, 0,
    0, -4, -4,  1, 1, 0,
    0,  4, -4, -1, 1, 0,
    0, -2, -1,  2, 1, 0,
    0,  2, -1, -2, 1, 0,
    0,  4,  0, -5, 0, 1};
static constexpr double kFilter4[] = {
     1. / 4,   0,        0,
    -1. / 6,  -1. / 6,  -1. / 6,
    -1. / 6,   1. / 6,  -1. / 6,
     1. / 24,  1. / 12,  1. / 6,
     1. / 24, -1. / 12,  1. / 6,
     0,        0,        1};
static constexpr double kOutput4[] = {
    1, 1,  1, 1,  1, 0,
    0, 1, -1, 2, -2, 0,
    0, 1,  1, 4,  4, 0,
    0, 1, -1, 8, -8, 1};
// clang-format on

WinogradMatrices winogradMatrices(int64_t tile) {
  assert((tile == 2 || tile == 4) && "the ops' verifiers allow no other tile");
  if (tile == 2)
    return {kInput2, kFilter2, kOutput2};
  return {kInput4, kFilter4, kOutput4};
}

} // namespace ingot
