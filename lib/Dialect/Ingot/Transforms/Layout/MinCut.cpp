// Dinic's maximum flow. Paths are as long as the model is deep, so the search
// keeps its own stack.

#include "MinCut.h"

#include "llvm/ADT/STLExtras.h"

#include <limits>

using ingot::layout::MinCut;

MinCut::MinCut(unsigned variables)
    : variables(variables), firstEdge(variables, kNone), source(addNode()),
      sink(addNode()) {}

unsigned MinCut::addNode() {
  firstEdge.push_back(kNone);
  return firstEdge.size() - 1;
}

void MinCut::addEdge(unsigned from, unsigned to, int64_t capacity) {
  edges.push_back({to, firstEdge[from], capacity});
  firstEdge[from] = edges.size() - 1;
  edges.push_back({from, firstEdge[to], 0});
  firstEdge[to] = edges.size() - 1;
}

/// Several variables meet in a node of their own, whose one edge to a terminal
/// is the cheapest way to cut them all off.
void MinCut::chargeIfAny(llvm::ArrayRef<unsigned> variables, bool value,
                         int64_t cost) {
  if (variables.empty() || cost == 0)
    return;
  unsigned hub = variables.front();
  if (variables.size() > 1) {
    hub = addNode();
    for (unsigned variable : variables)
      addEdge(value ? variable : hub, value ? hub : variable, cost);
  }
  addEdge(value ? hub : source, value ? sink : hub, cost);
}

std::vector<unsigned> MinCut::distancesFromSource() const {
  std::vector<unsigned> distances(firstEdge.size(), kNone), queue = {source};
  distances[source] = 0;
  for (size_t next = 0; next < queue.size(); ++next) {
    unsigned node = queue[next];
    for (unsigned i = firstEdge[node]; i != kNone; i = edges[i].next) {
      if (edges[i].capacity > 0 && distances[edges[i].to] == kNone) {
        distances[edges[i].to] = distances[node] + 1;
        if (edges[i].to != sink)
          queue.push_back(edges[i].to);
      }
    }
  }
  return distances;
}

/// Takes the paths to the sink that are shortest up to their last edge, and not
/// only the shortest of all: a model has many small regions, which so finish in
/// the same pass.
void MinCut::saturateShortestPaths(const std::vector<unsigned> &distances) {
  std::vector<unsigned> untried = firstEdge, path;
  while (true) {
    unsigned node = path.empty() ? source : edges[path.back()].to;
    if (node == sink) {
      int64_t flow = std::numeric_limits<int64_t>::max();
      for (unsigned i : path)
        flow = std::min(flow, edges[i].capacity);
      for (unsigned i : path) {
        edges[i].capacity -= flow;
        edges[i ^ 1].capacity += flow;
      }
      auto isFull = [&](unsigned i) { return edges[i].capacity == 0; };
      path.erase(llvm::find_if(path, isFull), path.end());
      continue;
    }

    auto leadsOn = [&](const Edge &edge) {
      return edge.capacity > 0 &&
             (edge.to == sink || distances[edge.to] == distances[node] + 1);
    };
    unsigned &i = untried[node];
    while (i != kNone && !leadsOn(edges[i]))
      i = edges[i].next;
    if (i != kNone) {
      path.push_back(i);
    } else if (path.empty()) {
      return;
    } else {
      unsigned deadEnd = path.back();
      path.pop_back();
      untried[edges[deadEnd ^ 1].to] = edges[deadEnd].next;
    }
  }
}

std::vector<bool> MinCut::solve() {
  std::vector<unsigned> distances = distancesFromSource();
  while (distances[sink] != kNone) {
    saturateShortestPaths(distances);
    distances = distancesFromSource();
  }
  std::vector<bool> values(variables);
  for (unsigned variable = 0; variable < variables; ++variable)
    values[variable] = distances[variable] != kNone;
  return values;
}
