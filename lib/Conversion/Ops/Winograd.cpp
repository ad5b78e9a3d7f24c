// Winograd's transforms. Each is two products with a table of coefficients:
// first along the rows of a tile, and then along its columns.

#include "ingot/Dialect/Ingot/IR/Winograd.h"

#include "Families.h"

using namespace mlir;
using namespace ingot;

static Value tableOf(StageBuilder &stages, ArrayRef<double> matrix,
                     int64_t columns, Type element) {
  auto type =
      RankedTensorType::get({std::ssize(matrix) / columns, columns}, element);
  auto coefficients = llvm::map_to_vector(matrix, [&](double x) -> Attribute {
    return FloatAttr::get(element, x);
  });
  return stages.table(DenseElementsAttr::get(type, coefficients));
}

/// Loops over `[first, second, N, TH, TW, channels]`.
static SmallVector<StageLoop> tileLoops(StageLoop first, StageLoop second,
                                        ArrayRef<Dim> tiles,
                                        StringRef channels) {
  return {std::move(first), std::move(second), {"n", tiles[2]},
          {"th", tiles[3]}, {"tw", tiles[4]},  {channels.str(), tiles[5]}};
}

static Value lowerInput(WinogradInputOp op, StageBuilder &stages) {
  Shape image = shapeOf(op.getInput()), tiles = shapeOf(op);
  auto tile = static_cast<int64_t>(op.getTile());
  int64_t points = tiles[0].getStatic();
  Type element = op.getType().getElementType();

  SmallVector<int64_t> low(4);
  Shape high(4);
  for (int i : {0, 1}) {
    low[1 + i] = op.getLow()[i];
    high[1 + i] =
        tiles[3 + i] * tile + kWinogradTaps - 1 - image[1 + i] - low[1 + i];
  }
  Value padded =
      stages.pad("pad", op.getInput(), low, high, stages.getZeroAttr(element));
  Value bt = tableOf(stages, winogradMatrices(tile).input, points, element);

  AffineExpr p, column, n, th, tw, c, summed;
  bindDims(stages.getContext(), p, column, n, th, tw, c, summed);
  Value rows = stages.contract(
      "input_rows", tileLoops({"p", points}, {"j", points}, tiles, "c"),
      {{"i", points}},
      {{bt, {p, summed}},
       {padded, {n, th * tile + summed, tw * tile + column, c}}});
  return stages.contract(
      "input", tileLoops({"p", points}, {"q", points}, tiles, "c"),
      {{"j", points}},
      {{bt, {column, summed}}, {rows, {p, summed, n, th, tw, c}}});
}

static Value lowerFilter(WinogradFilterOp op, StageBuilder &stages) {
  Shape result = shapeOf(op);
  int64_t points = result[0].getStatic();
  // With the middle tap last, opposite points share the sum of the other two.
  ArrayRef<double> matrix =
      rescaledWinogradMatrices(points - kWinogradTaps + 1).filter;
  auto tap = [](auto term) { return term * 2 % kWinogradTaps; };
  SmallVector<double> coefficients;
  for (int64_t point = 0; point < points; ++point)
    for (int64_t term = 0; term < kWinogradTaps; ++term)
      coefficients.push_back(matrix[point * kWinogradTaps + tap(term)]);
  Value g = tableOf(stages, coefficients, kWinogradTaps,
                    op.getType().getElementType());

  AffineExpr p, column, n, th, c, o, summed;
  bindDims(stages.getContext(), p, column, c, o, summed);
  Value rows = stages.contract(
      "filter_rows",
      {{"p", points}, {"j", kWinogradTaps}, {"c", result[4]}, {"o", result[5]}},
      {{"i", kWinogradTaps}},
      {{g, {p, summed}}, {op.getInput(), {c, tap(summed), tap(column), o}}});

  bindDims(stages.getContext(), p, column, n, th, c, o, summed);
  return stages.contract("filter",
                         {{"p", points},
                          {"q", points},
                          {"n", 1},
                          {"th", 1},
                          {"c", result[4]},
                          {"o", result[5]}},
                         {{"j", kWinogradTaps}},
                         {{g, {column, summed}}, {rows, {p, summed, c, o}}});
}

static Value lowerOutput(WinogradOutputOp op, StageBuilder &stages) {
  Shape tiles = shapeOf(op.getInput()), image = shapeOf(op);
  int64_t points = tiles[0].getStatic(), tile = points - kWinogradTaps + 1;
  WinogradMatrices matrices =
      op.getRescale() ? rescaledWinogradMatrices(tile) : winogradMatrices(tile);
  Value at =
      tableOf(stages, matrices.output, points, op.getType().getElementType());

  AffineExpr a, q, n, th, tw, o, p, h, w;
  bindDims(stages.getContext(), a, q, n, th, tw, o, p);
  Value rows = stages.contract(
      "output_rows", tileLoops({"a", tile}, {"q", points}, tiles, "o"),
      {{"p", points}}, {{at, {a, p}}, {op.getInput(), {p, q, n, th, tw, o}}});

  bindDims(stages.getContext(), n, h, w, o, q);
  return stages.contract(
      "output",
      {{"n", image[0]}, {"h", image[1]}, {"w", image[2]}, {"o", image[3]}},
      {{"q", points}},
      {{at, {w % tile, q}},
       {rows, {h % tile, q, n, h.floorDiv(tile), w.floorDiv(tile), o}}});
}

void ingot::attachWinogradLowerings(MLIRContext &context) {
  attachLowering<lowerInput>(context);
  attachLowering<lowerFilter>(context);
  attachLowering<lowerOutput>(context);
}
