// The panel that describes the selected node or kernel.

function inspectorSection(title, entries) {
  return entries.length ? [html("h3", {}, title), entries.map((entry) => html("div", {}, entry))] : null;
}

function describeNode(node) {
  const tensor = (each) => [each.producer && each.producer !== node ? linkTo(each.producer, each.name) : each.name, " ", mono(shortType(each.type))];
  return [
    html("h2", {}, node.op),
    muted(node.name),
    node.parent ? facts([["In a subgraph of", node.parent]]) : null,
    inspectorSection("Runs in", node.kernels.length
      ? node.kernels.map((kernel) => [linkTo(kernel, kernelLabel(kernel)), ` ${kernel.ops}`])
      : ["No kernel names it: it is folded, cancelled, merged with an equal node, a view of memory, or done by the host."]),
    inspectorSection("Inputs", node.inputs.map(tensor)),
    inspectorSection("Outputs", node.outputs.map(tensor)),
  ];
}

function describeKernel(kernel) {
  const { timing, convolution } = kernel;
  const tensor = (each) => [mono(shortType(each.type)), " ", layoutChip(each.layout)];
  const origin = (each) => (each.producer ? linkTo(each.producer, `#${each.producer.index}`) : report.inputs[each.input]?.name);
  return [
    html("h2", {}, kernelLabel(kernel)),
    muted(kernel.ops),
    facts([
      ["Function", mono(kernel.name)],
      ["Problem", kernel.problem && mono(kernel.problem)],
      ["Work", kernel.work + (kernel.fallback ? ", as plain loops" : "")],
      ["FLOP", formatCount(kernel.flops)],
      ["On tensor cores", kernel.tensor_core_flops ? formatCount(kernel.tensor_core_flops) : null],
      ["Launches", kernel.launches || null],
      ["Time", timing && `${formatSeconds(timing.seconds)} in ${counted(timing.calls, "call")}`],
      ["GFLOP/s", timing?.gflops?.toFixed(1)],
      ["Of the ceiling", timing?.ceiling_share == null ? null : formatShare(timing.ceiling_share)],
    ]),
    inspectorSection("Nodes", kernel.sources.length
      ? kernel.sources.map((node) => [html("b", {}, node.op), " ", linkTo(node, node.name)])
      : kernel.nodes),
    inspectorSection("Reads, besides weights", kernel.reads.map((each) => [tensor(each), " from ", origin(each)])),
    inspectorSection("Writes", kernel.writes.map(tensor)),
    inspectorSection("Transposes", kernel.transposes.map((transpose) => [mono(transposeLabel(transpose)), reasonList([...(transpose.reasons ?? []), ...(transpose.unfused ?? [])])])),
    inspectorSection("Algorithms, in estimated cycles", convolution ? [costChart(convolution), exclusionList(convolution)] : []),
    inspectorSection("Dispatch", kernel.entry ? [facts([["Entry", kernel.entry], ["Keys", kernel.keys.join(", ")], ["Reason", kernel.reason]])] : []),
    inspectorSection("Schedule", kernel.schedule.length ? [html("pre", {}, kernel.schedule.join("\n"))] : []),
  ];
}

function startInspector(panel) {
  selection.follow((item) => {
    panel.hidden = !item;
    panel.replaceChildren();
    if (!item) return;
    fill(panel, {}, [
      html("button", { class: "close", "aria-label": "Close", onclick: () => selection.set(null) }, "×"),
      isKernel(item) ? describeKernel(item) : describeNode(item),
      html("h3", {}, "Elsewhere"),
      html("a", { class: "link", href: "#graph" }, "Show in the graph"),
    ]);
    panel.scrollTop = 0;
  });
}
