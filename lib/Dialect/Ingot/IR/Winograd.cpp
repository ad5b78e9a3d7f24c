// The matrices come from interpolating at 0, ±1 and infinity, and for the
// larger tile at ±2 as well. All fractions are in G, which is usually applied
// to the weights at compile time.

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

static constexpr double kWholeFilter2[] = {
    1,  0, 0,
    1,  1, 1,
    1, -1, 1,
    0,  0, 1};
static constexpr double kRescaledOutput2[] = {
    1, 0.5,  0.5,  0,
    0, 0.5, -0.5, -1};

static constexpr double kWholeFilter4[] = {
    1,  0, 0,
    1,  1, 1,
    1, -1, 1,
    1,  2, 4,
    1, -2, 4,
    0,  0, 1};
static constexpr double kRescaledOutput4[] = {
    1. / 4, -1. / 6, -1. / 6, 1. / 24,  1. / 24, 0,
    0,      -1. / 6,  1. / 6, 1. / 12, -1. / 12, 0,
    0,      -1. / 6, -1. / 6, 1. / 6,   1. / 6,  0,
    0,      -1. / 6,  1. / 6, 1. / 3,  -1. / 3,  1};
// clang-format on

WinogradMatrices winogradMatrices(int64_t tile) {
  assert((tile == 2 || tile == 4) && "the ops' verifiers allow no other tile");
  if (tile == 2)
    return {kInput2, kFilter2, kOutput2};
  return {kInput4, kFilter4, kOutput4};
}

WinogradMatrices rescaledWinogradMatrices(int64_t tile) {
  if (tile == 2)
    return {kInput2, kWholeFilter2, kRescaledOutput2};
  return {kInput4, kWholeFilter4, kRescaledOutput4};
}

} // namespace ingot
