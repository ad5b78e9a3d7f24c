// The arena over time: where each buffer lies and how long it lives.

const CHART = { width: 1200, left: 72, right: 8, top: 22, bottom: 40 };

/** `draw` gets the functions from a count of calls to x and from bytes to y. */
function arenaChart(label, height, draw) {
  const x = (time) => CHART.left + ((CHART.width - CHART.left - CHART.right) * time) / kernels.length;
  const y = (bytes) => height - CHART.bottom - ((height - CHART.top - CHART.bottom) * bytes) / report.arena_bytes;
  const multiples = (step, end) => Array.from({ length: Math.floor(end / step) + 1 }, (_, index) => index * step);
  const rule = (kind, bytes) => svg("line", { class: kind, x1: x(0), x2: x(kernels.length), y1: y(bytes), y2: y(bytes) });
  const timeStep = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.max(0, Math.floor(Math.log10(kernels.length / 25))))
    .find((step) => step * 25 >= kernels.length);
  return svg("svg", { class: "chart", viewBox: `0 0 ${CHART.width} ${height}`, role: "img", "aria-label": label },
    multiples(2 ** Math.ceil(Math.log2(report.arena_bytes / (height / 60))), report.arena_bytes).map((bytes) =>
      [rule("grid", bytes), svg("text", { x: x(0) - 8, y: y(bytes) + 4, "text-anchor": "end" }, formatBytes(bytes))]),
    multiples(timeStep, kernels.length - 1).map((time) => svg("text", { x: x(time + 0.5), y: y(0) + 16, "text-anchor": "middle" }, time)),
    svg("text", { x: x(kernels.length / 2), y: height - 4, "text-anchor": "middle" }, "kernel"),
    draw(x, y),
    rule("limit", report.arena_bytes),
    svg("text", { x: x(kernels.length), y: y(report.arena_bytes) - 6, "text-anchor": "end" }, `arena: ${formatBytes(report.arena_bytes)}`));
}

function drawBuffers(buffers, x, y) {
  const elements = buffers.map(({ offset, bytes, first, last }) => {
    const kernel = kernels[first];
    return svg("rect", {
      class: `buffer ${first === last ? "temporary" : layoutClass(kernel.writes[0]?.layout)}`,
      x: x(first), y: y(offset + bytes), width: x(last + 1) - x(first), height: Math.max(1.5, y(offset) - y(offset + bytes)),
      onclick: () => selection.set(kernel),
    }, svg("title", {}, `${formatBytes(bytes)} at offset ${offset.toLocaleString("en")}\nfrom ${kernelLabel(kernel)} to ${kernelLabel(kernels[last])}`));
  });
  selection.follow((item) => buffers.forEach(({ first, last }, index) =>
    elements[index].classList.toggle("selected", first <= item?.index && item.index <= last)));
  return elements;
}

function drawLiveBytes(buffers, x, y) {
  const changes = new Array(kernels.length + 1).fill(0);
  for (const { bytes, first, last } of buffers) {
    changes[first] += bytes;
    changes[last + 1] -= bytes;
  }
  let live = 0;
  const steps = kernels.map((_, time) => `V${y((live += changes[time]))}H${x(time + 1)}`);
  return svg("path", { class: "live", d: `M${x(0)} ${y(0)}${steps.join("")}V${y(0)}Z` });
}

function memoryView() {
  const buffers = report.buffers.filter(({ first, last }) => kernels[first] && kernels[last]);
  const sizes = card("Memory", [
    report.symbols.length ? "Sizes are those at the typical shapes." : "",
    report.late_symbols.length ? "Tensors whose sizes depend on data are in the pool, and not counted." : "",
  ].join(" ").trim(), facts([
    ["Arena, for each instance", `${formatBytes(report.arena_bytes)}, shared by ${counted(buffers.length, "buffer")} of ${formatBytes(sum(buffers, (buffer) => buffer.bytes))} in all`],
    ["Live at the peak", formatBytes(report.peak_live_bytes)],
    ["Scratch, for each thread", formatBytes(report.scratch_bytes)],
    ["Weights", formatBytes(report.weight_bytes)],
  ]));
  if (!buffers.length || !report.arena_bytes) return sizes;
  return [
    sizes,
    card("The arena over time", "Each buffer is as wide as its life and as tall as its size. A click selects the kernel that first uses it.",
      legend({ ...LAYOUT_LEGEND, temporary: "used by one kernel" }),
      arenaChart("Buffers by offset and lifetime", 320, (x, y) => drawBuffers(buffers, x, y))),
    card("Live bytes", "No arena can be smaller than the peak.",
      arenaChart("Live bytes at each kernel", 180, (x, y) => drawLiveBytes(buffers, x, y))),
  ];
}
