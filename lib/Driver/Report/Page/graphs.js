// The graph before and after, side by side.

const interfaceType = (tensor) => `${tensor.type}[${tensor.shape.join(", ")}]`;
const portBox = (role, tensor, layout) => ({
  kind: "port",
  title: keepEnd(tensor.name),
  tooltip: `${role} ${tensor.name}`,
  badge: layoutName(layout),
  lines: [keepStart(`${role} · ${shortType(interfaceType(tensor))}`)],
});

/** Collects boxes, and one edge for each pair of them. */
class GraphBuilder {
  boxes = [];
  edges = [];

  add(box) {
    this.boxes.push(box);
    return Object.assign(box, { sources: new Set() });
  }

  connect(from, to, fields = {}) {
    if (!from || to.sources.has(from)) return;
    to.sources.add(from);
    this.edges.push({ from, to, ...fields });
  }
}

/** Nodes that depend on no input are weights in all but name, and are left out unless they run. */
function sourceGraph() {
  const graph = new GraphBuilder(), boxOf = new Map(), nested = new Map();
  const inputs = new Map(report.inputs.map((input) => [input.name, graph.add(portBox("input", input))]));
  const outputNames = new Set(report.outputs.map((output) => output.name)), returned = new Map(inputs);
  const origin = (tensor) => (tensor.producer ? boxOf.get(tensor.producer) : inputs.get(tensor.name));
  const read = new Set(nodes.flatMap((node) => node.inputs));
  for (const node of nodes) {
    const body = nested.get(node.name) ?? [];
    const isReturned = node.outputs.some((tensor) => outputNames.has(tensor.name));
    if (!node.kernels.length && !body.length && !isReturned && !node.inputs.some(origin)) continue;
    const kernel = node.kernels.find((each) => each.work === "compute") ?? node.kernels[0];
    const box = graph.add({
      item: node,
      kind: kernel || body.length ? "" : "gone",
      title: keepStart(node.op),
      tooltip: node.name,
      badge: kernel ? `#${kernel.index}${node.kernels.length > 1 ? "+" : ""}` : "",
      lines: [keepEnd(node.name), ...node.outputs.slice(0, 3).map((tensor) => keepStart(shortType(tensor.type)))],
      group: kernel?.sources.length > 1 ? kernel : null,
    });
    for (const tensor of node.inputs) graph.connect(origin(tensor), box, { label: `${tensor.name}: ${tensor.type}` });
    for (const last of body) graph.connect(last, box, { label: "a result of its subgraph" });
    boxOf.set(node, box);
    for (const tensor of node.outputs) returned.set(tensor.name, box);
    if (node.parent && !node.outputs.some((tensor) => read.has(tensor)))
      nested.set(node.parent, [...(nested.get(node.parent) ?? []), box]);
  }
  for (const output of report.outputs) graph.connect(returned.get(output.name), graph.add(portBox("output", output)));
  return graph;
}

function kernelBox(kernel) {
  const [written] = kernel.writes, absorbed = kernel.transposes.filter((transpose) => transpose.absorbed).length;
  return {
    item: kernel,
    kind: kernel.work === "compute" ? "" : "moves",
    layout: layoutClass(written?.layout),
    title: keepStart(kernelLabel(kernel)),
    tooltip: kernel.nodes.join("\n") || kernel.name,
    badge: kernel.timing?.calls ? formatSeconds(kernel.timing.seconds) : "",
    lines: [
      keepStart(kernel.ops || kernel.name),
      ...kernel.writes.slice(0, 3).map((tensor) => `${keepStart(shortType(tensor.type))} ${layoutName(tensor.layout)}`.trim()),
      ...(absorbed ? [`absorbs ${counted(absorbed, "transpose")}`] : []),
    ],
  };
}

function kernelGraph() {
  const graph = new GraphBuilder(), boxOf = new Map();
  const edge = (tensor) => ({ layout: layoutClass(tensor.layout), label: `${tensor.type} ${layoutName(tensor.layout)}` });
  if (!hasDataflow) {
    for (const kernel of kernels) graph.connect(graph.boxes.at(-1), graph.add(kernelBox(kernel)));
    return graph;
  }
  const inputs = report.inputs.map((input, index) =>
    graph.add(portBox("input", input, tensors.find((tensor) => tensor.input === index)?.layout)));
  const origin = (tensor) => (tensor.producer ? boxOf.get(tensor.producer) : inputs[tensor.input]);
  for (const kernel of kernels) {
    const box = graph.add(kernelBox(kernel));
    for (const tensor of kernel.reads) graph.connect(origin(tensor), box, edge(tensor));
    boxOf.set(kernel, box);
  }
  report.outputs.forEach((output, index) => {
    const pieces = tensors.filter((tensor) => tensor.output === index);
    const box = graph.add(portBox("output", output, pieces[0]?.layout));
    for (const tensor of pieces) graph.connect(origin(tensor), box, edge(tensor));
  });
  return graph;
}

/** Marks what matches in both panes. Enter goes to the next match, and Shift+Enter back. */
function graphSearch(panes) {
  const items = [...nodes, ...kernels].filter((item) => panes.some((pane) => pane.boxOf.has(item)));
  const status = html("span", { id: "matches", class: "muted", role: "status" });
  let found = [], position = -1;
  const input = html("input", {
    id: "search", type: "search", placeholder: "Find a node, op, tensor or kernel", "aria-label": "Search the graphs",
    oninput() {
      const query = input.value.trim().toLowerCase();
      found = query ? items.filter((item) => searchText(item).includes(query)) : [];
      position = -1;
      status.textContent = query && (found.length ? `${found.length} found; Enter for the next` : "Nothing found");
      for (const pane of panes) pane.mark(found);
    },
    onkeydown(event) {
      if (event.key !== "Enter" || !found.length) return;
      position = (event.shiftKey ? Math.max(position, 0) + found.length - 1 : position + 1) % found.length;
      status.textContent = `${position + 1} of ${found.length}`;
      selection.set(found[position]);
    },
  });
  return [input, status];
}

function graphView() {
  const panes = [];
  const pane = (id, title, note, graph, absent) => {
    if (!graph?.boxes.length) return html("div", { class: "pane", id }, html("div", { class: "pane-title" }, html("b", {}, title)), muted(absent));
    panes.push(new GraphPane(id, title, note, graph));
    return panes.at(-1).element;
  };
  const source = nodes.length || details.first_stage === "import" ? sourceGraph() : null;
  const hidden = nodes.length - (source?.boxes.filter((box) => box.item).length ?? 0);
  const elements = [
    pane("before", "Before", counted(nodes.length, "node") + (hidden ? `, ${hidden} of them constant and not drawn` : ""),
      source, absentBecause("The model's nodes are")),
    pane("after", "After", counted(kernels.length, "kernel") + (hasDataflow ? "" : ", in the order in which they run"),
      kernelGraph(), "There are no kernels."),
  ];
  selection.follow((item, origin) => {
    const related = !item ? [] : isKernel(item) ? item.sources : item.kernels.flatMap((kernel) => [kernel, ...kernel.sources]);
    for (const each of panes) each.show(item, related, each !== origin);
  });
  return [
    html("div", { class: "toolbar" }, graphSearch(panes),
      legend({ ...LAYOUT_LEGEND, fused: "fused into one kernel", moves: "only moves data" })),
    html("div", { class: "panes" }, elements),
  ];
}
