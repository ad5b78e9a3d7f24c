// The report, with its nodes, kernels and tensors linked to each other, and the
// selection that all views share.

const report = JSON.parse(document.getElementById("report").textContent);
const details = report.details;
const profile = report.profile;
const transposes = details.transposes ?? [];
const convolutions = details.convolutions ?? [];

const sourceTensors = details.source.tensors;
const nodes = details.source.nodes.map((node) => ({
  ...node,
  inputs: node.inputs.map((index) => sourceTensors[index]),
  outputs: node.outputs.map((index) => sourceTensors[index]),
  kernels: [],
}));

const nodesByName = new Map();
for (const node of nodes) {
  if (!nodesByName.has(node.name)) nodesByName.set(node.name, []);
  nodesByName.get(node.name).push(node);
  for (const tensor of node.outputs) tensor.producer = node;
}

/** A node inside a function is called CALLER/NODE, and goes by its caller. */
function nodesNamed(name) {
  while (!nodesByName.has(name) && name.includes("/")) name = name.slice(0, name.lastIndexOf("/"));
  return nodesByName.get(name) ?? [];
}

const hasDataflow = details.dataflow?.calls.length === report.kernels.length;
const tensors = hasDataflow ? details.dataflow.tensors : [];
const kernels = report.kernels.map((kernel, index) => {
  const call = hasDataflow ? details.dataflow.calls[index] : { reads: [], writes: [] };
  const sources = [...new Set(kernel.nodes.flatMap(nodesNamed))];
  return {
    ...kernel,
    index,
    sources,
    ops: tally(sources.map((node) => node.op)),
    reads: call.reads.map((number) => tensors[number]),
    writes: call.writes.map((number) => tensors[number]),
    timing: profile?.kernels[index],
    transposes: [],
  };
});
for (const kernel of kernels) {
  for (const node of kernel.sources) node.kernels.push(kernel);
  for (const tensor of kernel.writes) tensor.producer = kernel;
}
for (const transpose of transposes)
  for (const index of transpose.kernels) kernels[index]?.transposes.push(transpose);
for (const convolution of convolutions)
  for (const index of convolution.kernels) if (kernels[index]) kernels[index].convolution = convolution;

const isKernel = (item) => "algorithm" in item;
const kernelLabel = (kernel) => `#${kernel.index} ${kernel.work === "transpose" ? kernel.work : kernel.algorithm || kernel.name}`;
const kernelSeconds = sum(kernels, (kernel) => kernel.timing?.seconds);
const searchText = (item) =>
  (isKernel(item)
    ? [kernelLabel(item), item.name, item.kind, item.work, item.ops, ...item.nodes]
    : [item.name, item.op, ...item.outputs.map((tensor) => tensor.name)]
  ).join("\n").toLowerCase();

/** The colour classes of page.css. */
const LAYOUT_LEGEND = {
  last: "channels last (NHWC)",
  first: "channels first (NCHW)",
  other: "reordered",
  model: "as in the model",
};

function layoutClass(layout) {
  if (!layout || layout === "model") return "model";
  if (/^N(D?H)?WC$/.test(layout)) return "last";
  return /^NC(D?H)?W$/.test(layout) ? "first" : "other";
}

const layoutName = (layout) => (!layout || layout === "model" ? "" : layout);
const layoutChip = (layout) =>
  layoutName(layout) ? html("span", { class: `chip ${layoutClass(layout)}` }, layout) : null;

const legend = (entries) =>
  html("div", { class: "legend" }, Object.entries(entries).map(([kind, text]) =>
    html("span", { class: kind }, html("i"), text)));

const selection = {
  /** A node, a kernel or null. */
  item: null,
  listeners: [],
  /** `origin` is the view in which it was chosen, which should stay still. */
  set(item, origin) {
    this.item = item;
    for (const listener of this.listeners) listener(item, origin);
  },
  follow(listener) {
    this.listeners.push(listener);
    listener(this.item);
  },
};

const linkTo = (item, text) =>
  html("button", { class: "link", onclick: (event) => { event.stopPropagation(); selection.set(item); } }, text);

const absentBecause = (what) =>
  `${what} not known, since this compilation started from MLIR that had been through the stage “${details.first_stage}”.`;
