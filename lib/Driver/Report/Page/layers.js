// Places a directed acyclic graph in layers from the top down: it ranks the
// boxes, threads long edges through the layers between, orders each layer to
// lessen crossings, and then straightens the edges.

const LAYER_GAP = 30, BOX_GAP = 24, LANE_GAP = 10, SWEEPS = 4;
/** Beyond this many bends in all, the longest edges are drawn straight. */
const MAX_BENDS = 40000;

/** Each box goes as high as it can, but side branches sink to their readers. */
function rankBoxes(boxes) {
  for (const box of boxes) box.rank = largest(box.incoming, (edge) => edge.from.rank + 1);
  const deepest = boxes.reduce((a, b) => (b.rank > a.rank ? b : a));
  const trunk = new Set([deepest]);
  for (const box of [...boxes].reverse()) {
    if (trunk.has(box)) {
      for (const { from } of box.incoming) if (from.rank === box.rank - 1) trunk.add(from);
    } else if (box.outgoing.length >= Math.max(1, box.incoming.length)) {
      box.rank = box.outgoing.reduce((rank, edge) => Math.min(rank, edge.to.rank - 1), Infinity);
    }
  }
}

/** Gives each edge its `bends`. The edges that leave one box share a lane. */
function threadEdges(boxes) {
  const layers = Array.from({ length: largest(boxes, (box) => box.rank) + 1 }, () => []);
  const join = (upper, lower) => { upper.below.push(lower); lower.above.push(upper); };
  for (const box of boxes) layers[box.rank].push(Object.assign(box, { above: [], below: [] }));
  const reach = (box) => largest(box.outgoing, (edge) => edge.to.rank - box.rank - 1);
  let budget = MAX_BENDS;
  for (const box of [...boxes].sort((a, b) => reach(a) - reach(b))) {
    const lane = [];
    for (const edge of box.outgoing) {
      const length = edge.to.rank - box.rank - 1;
      edge.bends = [];
      if (length > budget) continue;
      budget -= length;
      while (lane.length < length) {
        const bend = { width: 0, height: 0, rank: box.rank + lane.length + 1, above: [], below: [] };
        join(lane.at(-1) ?? box, bend);
        layers[bend.rank].push(bend);
        lane.push(bend);
      }
      edge.bends = lane.slice(0, length);
      join(edge.bends.at(-1) ?? box, edge.to);
    }
  }
  return layers;
}

/** Visits the layers downwards and upwards in turn, with the side just left. */
function sweep(layers, visit) {
  for (let round = 0; round < SWEEPS; round++) {
    for (const layer of [...layers].reverse()) visit(layer, "below");
    for (const layer of layers) visit(layer, "above");
  }
}

function orderLayers(layers) {
  const number = (layer) => layer.forEach((item, index) => { item.order = (index + 0.5) / layer.length; });
  layers.forEach(number);
  sweep(layers, (layer, side) => {
    for (const item of layer)
      item.key = item[side].length ? sum(item[side], (next) => next.order) / item[side].length : item.order;
    number(layer.sort((a, b) => a.key - b.key));
  });
}

/** Moves each item as near to `wanted` as its neighbours allow, by pooling those that collide. */
function packLayer(layer, wanted) {
  const pools = [];
  let offset = 0;
  layer.forEach((item, index) => {
    const previous = layer[index - 1];
    if (previous) offset += (previous.width + item.width) / 2 + (previous.width || item.width ? BOX_GAP : LANE_GAP);
    item.offset = offset;
    // Boxes outweigh bends, so that the trunk stays straight.
    const weight = item.width ? 8 : 1;
    const pool = { total: weight * (wanted(item) - offset), weight, count: 1 };
    while (pools.length && pools.at(-1).total / pools.at(-1).weight > pool.total / pool.weight) {
      const left = pools.pop();
      for (const field of ["total", "weight", "count"]) pool[field] += left[field];
    }
    pools.push(pool);
  });
  let index = 0;
  for (const pool of pools)
    for (const end = index + pool.count; index < end; index++)
      layer[index].x = pool.total / pool.weight + layer[index].offset;
}

function placeLayers(layers) {
  for (const layer of layers) packLayer(layer, () => 0);
  sweep(layers, (layer, side) => packLayer(layer, (item) => {
    const alike = item[side].filter((next) => !next.width === !item.width);
    // The pull towards the middle keeps a long graph from drifting sideways.
    return alike.length ? (item.width ? 0.9 : 1) * sum(alike, (next) => next.x) / alike.length : item.x;
  }));
  let top = 0;
  for (const layer of layers) {
    const height = largest(layer, (item) => item.height);
    for (const item of layer) Object.assign(item, { y: top + height / 2, layerHeight: height });
    top += height + LAYER_GAP;
  }
  return top - LAYER_GAP;
}

/**
 * `boxes` have a width and a height, and each comes after those with an edge to it.
 * Gives them the `x` and `y` of their centres, and returns the bounds.
 */
function layOut(boxes, edges) {
  for (const box of boxes) Object.assign(box, { incoming: [], outgoing: [] });
  for (const edge of edges) {
    edge.from.outgoing.push(edge);
    edge.to.incoming.push(edge);
  }
  rankBoxes(boxes);
  const layers = threadEdges(boxes);
  orderLayers(layers);
  const height = placeLayers(layers);
  const items = layers.flat();
  const left = -largest(items, (item) => item.width / 2 - item.x);
  return { left, width: largest(items, (item) => item.x + item.width / 2) - left, height };
}
