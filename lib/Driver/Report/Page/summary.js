// The headline figures, the model's interface, and where its work goes.

function headlineFigures() {
  const figure = (tab, label, value, note) =>
    html("a", { class: "card", href: `#${tab}` }, label, html("b", {}, value), html("small", {}, note));
  const absorbed = transposes.filter((transpose) => transpose.absorbed).length;
  return html("div", { class: "figures" },
    profile && figure("profile", "A run takes", formatSeconds(profile.seconds), `on ${profile.runs_on}`),
    figure("graph", "Kernels", kernels.length, nodes.length ? `from ${counted(nodes.length, "node")}` : "calls in a run"),
    figure("kernels", "Arithmetic", scaled(report.flops, 1000, [" FLOP", " kFLOP", " MFLOP", " GFLOP", " TFLOP"]),
      `${counted(report.fallbacks, "kernel")} as plain loops`),
    figure("transposes", "Transpose kernels", report.transposes, details.transposes ? `${absorbed} absorbed into others` : ""),
    figure("memory", "Arena", formatBytes(report.arena_bytes), `${formatBytes(report.peak_live_bytes)} live at the peak`),
    figure("memory", "Weights", formatBytes(report.weight_bytes), "as they are stored"));
}

function workByAlgorithm() {
  const groups = new Map();
  for (const kernel of kernels) {
    const name = kernel.work === "compute" ? kernel.algorithm : kernel.work;
    if (!groups.has(name)) groups.set(name, { name, count: 0, flops: 0, seconds: 0 });
    const group = groups.get(name);
    group.count++;
    group.flops += kernel.flops;
    group.seconds += kernel.timing?.seconds ?? 0;
  }
  const share = (group) => (profile ? group.seconds / kernelSeconds : group.flops / report.flops) || 0;
  return table([
    { title: "Algorithm", key: (group) => group.name },
    numberColumn("Kernels", (group) => group.count),
    numberColumn("FLOP", (group) => group.flops, formatCount),
    ...(profile ? [numberColumn("Time", (group) => group.seconds, formatSeconds)] : []),
    { title: profile ? "Share of time" : "Share of FLOP", cell: (group) => bar(share(group)) },
  ], [...groups.values()].sort((a, b) => share(b) - share(a)));
}

function operatorCounts() {
  const counts = new Map();
  for (const node of nodes) {
    if (!counts.has(node.op)) counts.set(node.op, { op: node.op, all: 0, fused: 0, gone: 0 });
    const count = counts.get(node.op);
    count.all++;
    count.fused += node.kernels.some((kernel) => kernel.sources.length > 1);
    count.gone += !node.kernels.length;
  }
  return table([
    { title: "Operator", key: (count) => count.op },
    numberColumn("Nodes", (count) => count.all),
    numberColumn("Fused with others", (count) => count.fused || null),
    numberColumn("In no kernel", (count) => count.gone || null),
  ], [...counts.values()].sort((a, b) => b.all - a.all));
}

function summaryView() {
  const ports = [...report.inputs.map((tensor) => ["input", tensor]), ...report.outputs.map((tensor) => ["output", tensor])];
  const symbols = [...report.symbols, ...report.late_symbols];
  return [
    headlineFigures(),
    html("div", { class: "columns" },
      html("div", {},
        card("Inputs and outputs", symbols.length ? `Sizes and arithmetic are counted at ${symbols.map((symbol) => `${symbol.name} = ${symbol.typical}`).join(", ")}.` : "",
          table([
            { title: "Role", cell: ([role]) => role },
            { title: "Name", cell: ([, tensor]) => clipped(tensor.name) },
            { title: "Type", cell: ([, tensor]) => html("code", {}, interfaceType(tensor)) },
          ], ports)),
        card("Work by algorithm", "", workByAlgorithm()),
        card("Targets", report.lower_levels.length ? "The rest of this page is about the first." : "", table([
          { title: "Target", cell: (level) => level.target },
          { title: "CPU", cell: (level) => level.cpu },
          { title: "Precision", cell: (level) => level.precision },
          numberColumn("Kernels", (level) => level.kernels.length),
          ...(report.launches ? [numberColumn("Launches", (level) => level.launches)] : []),
          numberColumn("Arena", (level) => level.arena_bytes, formatBytes),
        ], [report, ...report.lower_levels])),
        report.host_steps.length > 0 && card("Steps on the host", "Where a run needs a tensor's values, or steers by them.", table([
          { title: "Step", cell: (step) => [step.kind, ...step.symbols].join(" ") },
          { title: "Nodes", cell: (step) => clipped(step.nodes.join(", ")) },
        ], report.host_steps, (step) => step.nodes.flatMap(nodesNamed)[0]))),
      html("div", {}, card("Operators", "", nodes.length || details.first_stage === "import" ? operatorCounts() : muted(absentBecause("The model's nodes are"))))),
  ];
}
