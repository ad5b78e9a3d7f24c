// ldmatrix and mma.sync, on matrices that are spread over a warp.
//
// Lane 4g + t holds, in one register, part t of row g of an 8-row tile: two
// 16-bit elements or one tf32. With K counted in such tiles, mma's operands are
//
//   A: register 2k + h   rows 8h + g, tile k
//   B: register k        column g, tile k
//   C: element 2h + j    row 8h + g, column 2t + j

#include "Access.h"
#include "Floats.h"
#include "Lanes.h"

using namespace simulator;

static void requireWholeWarp(const Warp &warp, const Step &step, Mask active) {
  if (active != kAllLanes)
    warp.fail(step, firstLane(active), Fault::Other,
              format("needs the whole warp, but lanes 0x%08x do not reach it",
                     ~active));
}

template <bool Transposes>
static void runLoadMatrix(Warp &warp, const Step &step, Mask active) {
  requireWholeWarp(warp, step, active);
  // Lanes 8i to 8i + 7 give the addresses of the rows of matrix i. On sm_75 the
  // other lanes need valid addresses too.
  Mask rows = kAllLanes >> (kLanes - 8 * step.results);
  Access access(warp, step, warp.block.program.target < 80 ? active : rows);
  if (Mask outside = rows & ~access.shared)
    warp.fail(step, firstLane(outside), Fault::IllegalAddress,
              "the address is not in shared memory");
  access.locate();
  warp.block.shared.read(warp, step, access.offsets, rows);
  for (unsigned i = 0; i < step.results; ++i) {
    uint16_t matrix[8][8];
    for (unsigned row = 0; row < 8; ++row)
      memcpy(matrix[row], access.pointers[8 * i + row], sizeof matrix[0]);
    auto *result = warp.lanes<uint16_t>(step.slots[i]);
    for (unsigned row = 0; row < 8; ++row)
      for (unsigned column = 0; column < 8; ++column)
        result[8 * row + column] =
            Transposes ? matrix[column][row] : matrix[row][column];
  }
}

static bool decodeLoadMatrix(Decoder &decoder) {
  decoder.requireTarget(75);
  for (std::string_view modifier : {"sync", "aligned", "m8n8", "b16"})
    decoder.takeOne({modifier});
  unsigned count = 1u << decoder.takeOne({"x1", "x2", "x4"});
  Space space = decoder.takeAny({"shared", "shared::cta"}) < 0 ? Space::Generic
                                                               : Space::Shared;
  Slots results;
  for (const Operand &result : decoder.elements(0, count))
    results.push_back(decoder.result(result, kB32));
  decoder
      .emitAccess(decoder.take("trans") ? runLoadMatrix<true>
                                        : runLoadMatrix<false>,
                  results, decoder.address(1, space),
                  {decoder.literal(kAllLanes, 4)}, 16)
      .flow = Flow::Converge;
  return true;
}

namespace {

/// A value for each lane.
using Floats [[clang::ext_vector_type(kLanes)]] = float;
using Shorts [[clang::ext_vector_type(kLanes)]] = uint16_t;
using Halves [[clang::ext_vector_type(kLanes)]] = _Float16;

/// One element from each lane's register.
template <Type::Kind Kind>
struct Elements {
  [[gnu::always_inline]] Elements(const Warp &warp, Slot slot, unsigned which) {
    Words words;
    memcpy(&words, warp.lanes<char>(slot), sizeof words);
    if constexpr (Kind == Type::Tf32)
      values = Floats(words & ~0x1fffu);
    else if constexpr (Kind == Type::BFloat)
      values = Floats(words >> 16 * which << 16);
    else
      values = __builtin_convertvector(
          Halves(__builtin_convertvector(words >> 16 * which, Shorts)), Floats);
  }
  Floats values;
};

} // namespace

/// Adds the products for the value of k that the lanes with t = Part hold.
template <unsigned Part, size_t... Lane>
[[gnu::always_inline]] static inline void
accumulate(Floats *sums, const Floats &a, const Floats &b,
           std::index_sequence<Lane...>) {
  Floats row = __builtin_shufflevector(a, a, (Lane / 4 * 4 + Part)...);
  sums[0] = __builtin_elementwise_fma(
      row, __builtin_shufflevector(b, b, (Lane % 4 * 8 + Part)...), sums[0]);
  sums[1] = __builtin_elementwise_fma(
      row, __builtin_shufflevector(b, b, (Lane % 4 * 8 + 4 + Part)...),
      sums[1]);
}

/// The operands are D and C, as four f32 each, then A and B.
template <Type::Kind Kind>
static void runMma(Warp &warp, const Step &step, Mask active) {
  requireWholeWarp(warp, step, active);
  constexpr unsigned kPerRegister = Kind == Type::Tf32 ? 1 : 2;
  constexpr auto kEachLane = std::make_index_sequence<kLanes>();
  const unsigned tiles = step.immediate;
  const Slot *c = &step.slots[4], *a = c + 4, *b = a + 2 * tiles;
  // C is added last: a tensor core does not round to its precision at each k.
  Floats sums[4] = {};
  for (unsigned k = 0; k < tiles; ++k)
    for (unsigned which = 0; which < kPerRegister; ++which) {
      Elements<Kind> right(warp, b[k], which);
#pragma unroll
      for (unsigned h = 0; h < 2; ++h) {
        Elements<Kind> left(warp, a[2 * k + h], which);
        accumulate<0>(sums + 2 * h, left.values, right.values, kEachLane);
        accumulate<1>(sums + 2 * h, left.values, right.values, kEachLane);
        accumulate<2>(sums + 2 * h, left.values, right.values, kEachLane);
        accumulate<3>(sums + 2 * h, left.values, right.values, kEachLane);
      }
    }
#pragma unroll
  for (unsigned i = 0; i < 4; ++i) {
    Floats addend;
    memcpy(&addend, warp.lanes<float>(c[i]), sizeof addend);
    sums[i] += addend;
  }
#pragma unroll
  for (unsigned i = 0; i < 4; ++i)
    memcpy(warp.lanes<float>(step.slots[i]), &sums[i], sizeof(Floats));
  warp.block.counts.tensorFmas += 16 * 8 * 4 * kPerRegister * tiles;
}

static bool decodeMma(Decoder &decoder) {
  for (std::string_view modifier : {"sync", "aligned", "row", "col"})
    decoder.takeOne({modifier});
  unsigned depth = 4u << decoder.takeOne({"m16n8k4", "m16n8k8", "m16n8k16"});
  Type result = decoder.takeType(), type = decoder.takeType();
  unsigned tiles = depth * type.bytes / 16;
  if (decoder.takeType() != type || decoder.takeType() != result ||
      (type != kF16 && type != kBF16 && type.kind != Type::Tf32) ||
      (result != kF32 && (result != kF16 || type != kF16)) ||
      (tiles != 1 && tiles != 2))
    decoder.fail("does not have these types in this shape");
  decoder.requireTarget(type == kF16 && depth == 8 ? 75 : 80);

  unsigned registers = result == kF32 ? 4 : 2;
  Slots sources, sums(4);
  for (const Operand &operand : decoder.elements(3, registers))
    for (Slot part :
         unpack(decoder, decoder.source(operand, kB32), 4 / registers))
      sources.push_back(widen(decoder, part, result));
  for (auto [index, count] : {std::pair(1, 2 * tiles), std::pair(2, tiles)})
    for (const Operand &operand : decoder.elements(index, count))
      sources.push_back(decoder.source(operand, kB32));
  sources.push_back(decoder.literal(kAllLanes, 4));
  for (Slot &sum : sums)
    sum = decoder.temporary(4);
  Step &step = decoder.emit(type == kF16    ? runMma<Type::Float>
                            : type == kBF16 ? runMma<Type::BFloat>
                                            : runMma<Type::Tf32>,
                            sums, sources);
  step.flow = Flow::Converge;
  step.immediate = tiles;
  step.isMma = true;

  for (Slot &sum : sums)
    sum = convertFloat(decoder, sum, result, Rounding::Nearest);
  std::vector<Operand> results = decoder.elements(0, registers);
  for (unsigned i = 0; i < registers; ++i)
    decoder.assign(decoder.result(results[i], kB32),
                   result == kF32
                       ? sums[i]
                       : pack(decoder, {sums[2 * i], sums[2 * i + 1]}));
  return true;
}

void simulator::addMatrixOpcodes(Opcodes &opcodes) {
  opcodes.insert({{"ldmatrix", decodeLoadMatrix}, {"mma", decodeMma}});
}
