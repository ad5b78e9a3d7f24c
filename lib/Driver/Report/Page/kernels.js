// The tables of kernels: what they are, and what they took.

const kernelColumns = [
  numberColumn("#", (kernel) => kernel.index),
  { title: "Algorithm", key: (kernel) => kernel.algorithm },
  { title: "Operators", key: (kernel) => kernel.ops, cell: (kernel) => kernel.ops || kernel.name },
  { title: "First node", key: (kernel) => kernel.nodes[0] ?? "", cell: (kernel) => clipped(kernel.nodes[0] ?? "") },
];
const timeColumn = numberColumn("Time", (kernel) => kernel.timing?.seconds, formatSeconds);

function kernelsView() {
  const list = table([
    ...kernelColumns,
    {
      title: "Writes",
      key: (kernel) => kernel.writes[0]?.type ?? "",
      cell: (kernel) => kernel.writes.map((tensor) => html("div", { class: "nowrap" }, mono(shortType(tensor.type)), " ", layoutChip(tensor.layout))),
    },
    numberColumn("FLOP", (kernel) => kernel.flops, formatCount),
    ...(profile ? [timeColumn] : []),
    {
      title: "Schedule",
      key: (kernel) => kernel.entry,
      cell: (kernel) => html("span", { class: "nowrap" }, kernel.fallback ? "plain loops" : `${kernel.entry}, ${counted(kernel.schedule.length, "line")}`),
    },
  ], kernels, (kernel) => kernel);
  const filter = html("input", {
    id: "filter", type: "search", placeholder: "Filter by node, op or algorithm", "aria-label": "Filter the kernels",
    oninput: () => list.filter((kernel) => searchText(kernel).includes(filter.value.trim().toLowerCase())),
  });
  return card("Kernels", "In the order in which they run. Choose one to see its schedule.", html("p", {}, filter), list);
}

function profileView() {
  const seconds = (kernel) => kernel.timing?.seconds ?? 0, slowest = largest(kernels, seconds);
  const ceiling = profile.ceiling_gflops == null ? "" : ` The ceiling is ${profile.ceiling_gflops.toFixed(1)} GFLOP/s.`;
  return card("Profile", `A run takes ${formatSeconds(profile.seconds)} on ${profile.runs_on}: the median of ${counted(profile.runs, "run")}.${ceiling}`, table([
    ...kernelColumns,
    timeColumn,
    numberColumn("Share", (kernel) => seconds(kernel) / kernelSeconds || 0, formatShare),
    { title: "", cell: (kernel) => bar(seconds(kernel) / slowest) },
    numberColumn("Calls", (kernel) => kernel.timing?.calls),
    numberColumn("GFLOP/s", (kernel) => kernel.timing?.gflops, (rate) => rate.toFixed(1)),
    numberColumn("Of ceiling", (kernel) => kernel.timing?.ceiling_share, formatShare),
  ], [...kernels].sort((a, b) => seconds(b) - seconds(a)), (kernel) => kernel));
}
