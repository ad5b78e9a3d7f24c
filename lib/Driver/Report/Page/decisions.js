// Why each transpose stayed, and how each convolution's algorithm was chosen.

const transposeLabel = (transpose) => `${shortType(transpose.type ?? "")} by [${transpose.permutation?.join(", ")}]`;

const reasonList = (reasons = []) =>
  html("ul", { class: "reasons" }, reasons.map((reason) =>
    html("li", {}, reason.text, reason.hint && html("div", { class: "hint" }, reason.hint))));

const kernelsColumn = {
  title: "Kernel",
  key: (record) => String(record.kernels[0]),
  cell: (record) => record.kernels.filter((index) => kernels[index])
    .map((index) => html("div", { class: "nowrap" }, linkTo(kernels[index], kernelLabel(kernels[index])))),
};
const firstKernel = (record) => kernels[record.kernels[0]];

function transposeTable(records, ...more) {
  if (!records.length) return html("p", {}, "None.");
  return table([
    kernelsColumn,
    { title: "Tensor", cell: (record) => [mono(transposeLabel(record)), clipped(record.nodes.join(", "))] },
    numberColumn("Size", (record) => record.bytes, formatBytes),
    { title: "Why it stayed", cell: (record) => reasonList(record.reasons) },
    ...more,
  ], records, firstKernel);
}

function transposesView() {
  const unexplained = kernels.filter((kernel) => kernel.work === "transpose" && !kernel.transposes.length);
  // Without this, MLIR that has lost its locations would seem to have no transposes.
  const others = unexplained.length > 0 && card("Transposes with no recorded reason",
    "They are kernels that only change a layout, and no pass has left a note on them.",
    table([kernelsColumn, { title: "Problem", cell: (record) => mono(firstKernel(record).problem) }],
      unexplained.map((kernel) => ({ kernels: [kernel.index] })), firstKernel));
  if (!details.transposes) return [card("Transposes", absentBecause("Why they stayed is")), others];
  return [
    card("Transposes that are kernels", "Each is a pass over memory that computes nothing.",
      transposeTable(transposes.filter((transpose) => !transpose.absorbed),
        { title: "Why it was not fused", cell: (record) => reasonList(record.unfused) })),
    others,
    card("Transposes absorbed into kernels", "Each is only the order in which a kernel loads or stores.",
      transposeTable(transposes.filter((transpose) => transpose.absorbed))),
  ];
}

function costChart({ algorithm, alternatives = [] }) {
  const costed = alternatives.filter((each) => each.cycles != null).sort((a, b) => a.cycles - b.cycles);
  if (!costed.length) return html("span", { class: "muted" }, "It was the only candidate.");
  const top = largest(costed, (each) => each.cycles);
  return html("div", { class: "costs" }, costed.map((each) => {
    const kind = each.algorithm === algorithm ? "chosen" : "";
    return [html("span", { class: kind }, each.algorithm), bar(each.cycles / top, kind),
      html("span", { class: `number ${kind}` }, formatCount(each.cycles))];
  }));
}

function exclusionList({ alternatives = [] }) {
  const byReason = new Map();
  for (const { algorithm, excluded } of alternatives)
    if (excluded) byReason.set(excluded, [...(byReason.get(excluded) ?? []), algorithm]);
  return [...byReason].map(([reason, names]) => html("div", { class: "muted" }, `Not ${names.join(" or ")}: ${reason}.`));
}

function convolutionsView() {
  if (!details.convolutions) return card("Convolutions", absentBecause("How their algorithms were chosen is"));
  // At -O0 no pass chooses, and a convolution is a kernel as it stands.
  const unchosen = kernels.filter((kernel) => !kernel.convolution && kernel.problem.startsWith("conv "))
    .map((kernel) => ({ ...kernel, kernels: [kernel.index] }));
  const records = [...convolutions, ...unchosen];
  if (!records.length) return card("Convolutions", "No convolution is left in this model.");
  return card("Convolutions", "Of the candidates, the one with the fewest estimated cycles runs.", table([
    kernelsColumn,
    { title: "Convolution", key: (record) => record.nodes[0] ?? "", cell: (record) => [clipped(record.nodes.join(", ")), html("code", { class: "muted nowrap" }, record.problem)] },
    { title: "Algorithm", key: (record) => record.algorithm, cell: (record) => html("b", {}, record.algorithm) },
    ...(profile ? [numberColumn("Time", (record) => sum(record.kernels, (index) => kernels[index]?.timing?.seconds), formatSeconds)] : []),
    { title: "Estimated cycles", cell: (record) => (record.alternatives ? costChart(record) : "No choice was recorded.") },
    { title: "Ruled out", cell: exclusionList },
  ], records, firstKernel));
}
