// One pane that draws a graph, with panning, zooming and a minimap. Only what
// is in view has elements, so a graph's size costs little.

const LINE_HEIGHT = 15, CHARACTER_WIDTH = 6.7, TITLE_WIDTH = 7.3, MAX_CHARACTERS = 32;
/** Below this zoom, text could not be read. */
const TEXT_ZOOM = 0.3;

/** The end of a name says more than its start. */
const keepEnd = (text) => (text.length > MAX_CHARACTERS ? `…${text.slice(1 - MAX_CHARACTERS)}` : text);
const keepStart = (text) => (text.length > MAX_CHARACTERS ? `${text.slice(0, MAX_CHARACTERS - 1)}…` : text);

function measureBox(box) {
  const title = TITLE_WIDTH * box.title.length + (box.badge ? CHARACTER_WIDTH * box.badge.length + 14 : 0);
  box.width = 24 + Math.max(90, title, CHARACTER_WIDTH * largest(box.lines, (line) => line.length));
  box.height = 12 + LINE_HEIGHT * (box.lines.length + 1);
}

function edgePath({ from, to, bends }) {
  const port = (box, towards) => box.x + Math.max(-0.3 * box.width, Math.min(0.3 * box.width, (towards.x - box.x) / 3));
  let x = port(from, bends[0] ?? to), y = from.y + from.layerHeight / 2;
  let path = `M${x} ${from.y + from.height / 2}V${y}`;
  const curveTo = (nextX, item) => {
    const top = item.y - item.layerHeight / 2, middle = (y + top) / 2;
    path += `C${x} ${middle} ${nextX} ${middle} ${nextX} ${top}`;
    [x, y] = [nextX, top + item.layerHeight];
  };
  for (const bend of bends) {
    curveTo(bend.x, bend);
    path += `V${y}`;
  }
  curveTo(port(to, bends.at(-1) ?? from), to);
  return `${path}V${to.y - to.height / 2}m-3.5 -5l3.5 5l3.5 -5`;
}

/** A band behind a box, or behind two that are fused and the edge between them. */
function groupPath(upper, lower = upper) {
  const corners = (box) => [box.x - box.width / 2 - 7, box.x + box.width / 2 + 7, box.y - box.height / 2 - 7, box.y + box.height / 2 + 7];
  const [left, right, top, bottom] = corners(upper), [nextLeft, nextRight, nextTop] = corners(lower);
  return upper === lower
    ? `M${left} ${top}H${right}V${bottom}H${left}Z`
    : `M${left} ${bottom}H${right}L${nextRight} ${nextTop}H${nextLeft}Z`;
}

class GraphPane {
  /**
   * A box is {title, badge, lines, kind, layout, item, group}, and an edge {from, to, layout, label}.
   * `item` is what a click selects, and boxes of one `group` are shaded together.
   */
  constructor(id, title, note, { boxes, edges }) {
    boxes.forEach(measureBox);
    Object.assign(this, { boxes, edges, bounds: layOut(boxes, edges), zoom: 1, found: new Set(), related: new Set() });
    this.boxOf = new Map(boxes.map((box) => [box.item, box]));
    this.scene = svg("g");
    this.canvas = svg("svg", { class: "canvas", tabindex: 0, role: "img", "aria-label": `${title}: ${note}` }, this.scene);
    this.minimap = html("canvas", { class: "minimap", title: "The whole graph: click or drag" });
    const button = (text, label, onclick) => html("button", { title: label, "aria-label": label, onclick }, text);
    this.element = html("div", { class: "pane", id },
      html("div", { class: "pane-title" }, html("b", {}, title), html("span", { class: "muted", title: note }, note),
        button("−", "Zoom out", () => this.zoomBy(1 / 1.4)), button("+", "Zoom in", () => this.zoomBy(1.4)),
        button("Fit", "Show the whole graph", () => this.fit())),
      html("div", { class: "pane-body" }, this.canvas, this.minimap));
    this.listen();
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  listen() {
    const { canvas, minimap } = this;
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const unit = event.deltaMode ? LINE_HEIGHT : 1, frame = canvas.getBoundingClientRect();
      if (!event.ctrlKey && !event.metaKey) return this.panBy(unit * event.deltaX, unit * event.deltaY);
      this.zoomBy(Math.exp(-Math.max(-30, Math.min(30, unit * event.deltaY)) / 100),
        event.clientX - frame.left - frame.width / 2, event.clientY - frame.top - frame.height / 2);
    }, { passive: false });

    let press = null;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      press = { x: event.clientX, y: event.clientY, box: event.target.closest(".node")?.box };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!press || (!press.dragged && Math.hypot(event.clientX - press.x, event.clientY - press.y) < 4)) return;
      this.panBy(press.x - event.clientX, press.y - event.clientY);
      press = { x: event.clientX, y: event.clientY, dragged: true };
    });
    canvas.addEventListener("pointerup", () => {
      if (press && !press.dragged) selection.set(press.box?.item ?? null, this);
      press = null;
    });
    canvas.addEventListener("pointercancel", () => { press = null; });
    canvas.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: [-80, 0], ArrowRight: [80, 0], ArrowUp: [0, -80], ArrowDown: [0, 80] }[event.key];
      const factor = { "+": 1.4, "=": 1.4, "-": 1 / 1.4 }[event.key];
      if (step) this.panBy(...step);
      else if (factor && !event.ctrlKey && !event.metaKey) this.zoomBy(factor);
    });

    const jump = (event) => {
      if (!event.buttons) return;
      minimap.setPointerCapture(event.pointerId);
      this.moveTo(this.bounds.left + (this.bounds.width * event.offsetX) / minimap.clientWidth,
        (this.bounds.height * event.offsetY) / minimap.clientHeight);
    };
    minimap.addEventListener("pointerdown", jump);
    minimap.addEventListener("pointermove", jump);
  }

  moveTo(x, y) {
    const { left, width, height } = this.bounds;
    this.centre = { x: Math.max(left, Math.min(left + width, x)), y: Math.max(0, Math.min(height, y)) };
    this.draw();
  }

  panBy(dx, dy) {
    this.moveTo(this.centre.x + dx / this.zoom, this.centre.y + dy / this.zoom);
  }

  fittingZoom() {
    return Math.min(1, this.canvas.clientWidth / (this.bounds.width + 40), this.canvas.clientHeight / (this.bounds.height + 40));
  }

  /** The point at (dx, dy) from the centre stays where it is. */
  zoomBy(factor, dx = 0, dy = 0) {
    const zoom = Math.max(Math.min(this.fittingZoom(), 0.5), Math.min(3, this.zoom * factor));
    const shift = 1 / this.zoom - 1 / zoom;
    this.zoom = zoom;
    this.moveTo(this.centre.x + dx * shift, this.centre.y + dy * shift);
  }

  fit() {
    this.zoom = this.fittingZoom();
    this.moveTo(this.bounds.left + this.bounds.width / 2, this.bounds.height / 2);
  }

  /** Starts at the top, at a zoom that can be read. */
  open(width, height) {
    this.zoom = Math.max(0.85, Math.min(1, width / (this.bounds.width + 40)));
    const shown = this.boxes.filter((box) => box.y < height / this.zoom);
    const left = -largest(shown, (box) => box.width / 2 - box.x), right = largest(shown, (box) => box.x + box.width / 2);
    const x = (right - left) * this.zoom < width ? (left + right) / 2 : shown.find((box) => box.rank === 0).x;
    this.centre = { x, y: height / 2 / this.zoom - 20 };
  }

  /** Marks `selected` and the `related` items and, if `reveal`, goes to them. */
  show(selected, related, reveal) {
    Object.assign(this, { selected, related: new Set(related) });
    const box = [selected, ...related].map((item) => item && this.boxOf.get(item)).find(Boolean);
    if (!box || !reveal) return this.draw();
    this.zoom = Math.max(this.zoom, 0.85);
    const isInView = Math.abs(box.y - this.centre?.y) + box.height < this.canvas.clientHeight / 2 / this.zoom;
    this.moveTo(box.x, isInView ? this.centre.y : box.y);
  }

  mark(found) {
    this.found = new Set(found);
    this.draw();
  }

  drawBox(box) {
    const { item, width, height } = box;
    const states = item ? [item === this.selected && "selected", this.related.has(item) && "related", this.found.has(item) && "found"] : [];
    const element = svg("g", {
      class: ["node", box.kind, box.layout, ...states].filter(Boolean).join(" "),
      transform: `translate(${box.x - width / 2} ${box.y - height / 2})`,
    },
    svg("rect", { class: "box", width, height, rx: box.kind === "port" ? 14 : 5 }),
    box.layout && svg("rect", { class: "stripe", x: 3, y: 4, width: 4, height: height - 8, rx: 2 }),
    this.zoom >= TEXT_ZOOM && [
      svg("title", {}, box.tooltip ?? box.title),
      svg("text", { class: "title", x: 13, y: 18 }, box.title),
      box.badge ? svg("text", { class: "badge", x: width - 10, y: 18 }, box.badge) : null,
      box.lines.map((line, index) => svg("text", { x: 13, y: 18 + LINE_HEIGHT * (index + 1) }, line)),
    ]);
    return Object.assign(element, { box });
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (!width || !height) return;
    if (!this.centre) this.open(width, height);
    const { zoom, centre } = this;
    const view = { left: centre.x - width / 2 / zoom, top: centre.y - height / 2 / zoom, width: width / zoom, height: height / zoom };
    const isInView = (upper, lower) => lower.y + lower.height > view.top && upper.y - upper.height < view.top + view.height;
    const boxes = this.boxes.filter((box) => isInView(box, box));
    const edges = this.edges.filter((edge) => isInView(edge.from, edge.to));
    const bands = [
      ...boxes.filter((box) => box.group).map((box) => groupPath(box)),
      ...edges.filter(({ from, to }) => from.group && from.group === to.group && to.rank === from.rank + 1)
        .map((edge) => groupPath(edge.from, edge.to)),
    ];
    const isNear = (edge) => this.selected && [edge.from.item, edge.to.item].includes(this.selected);
    this.scene.setAttribute("transform", `scale(${zoom}) translate(${-view.left} ${-view.top})`);
    this.scene.replaceChildren();
    fill(this.scene, {}, [
      svg("path", { class: "group", d: bands.join("") }),
      edges.map((edge) => svg("path", { class: `edge ${edge.layout ?? ""} ${isNear(edge) ? "near" : ""}`, d: (edge.path ??= edgePath(edge)) },
        edge.label ? svg("title", {}, edge.label) : null)),
      boxes.map((box) => this.drawBox(box)),
    ]);
    this.drawMinimap(view);
  }

  drawMinimap(view) {
    const { minimap, bounds } = this, ratio = devicePixelRatio;
    Object.assign(minimap, { width: minimap.clientWidth * ratio, height: minimap.clientHeight * ratio });
    const context = minimap.getContext("2d"), margin = 6 * ratio;
    const scaleX = (minimap.width - 2 * margin) / bounds.width, scaleY = minimap.height / bounds.height;
    const frame = (left, top, width, height) =>
      [margin + (left - bounds.left) * scaleX, top * scaleY, width * scaleX, Math.max(ratio, height * scaleY)];
    const hues = { last: "#0072b2", first: "#e69f00", other: "#cc79a7" };
    const frameOf = (box) => frame(box.x - box.width / 2, box.y - box.height / 2, box.width, box.height);
    context.globalAlpha = 0.6;
    for (const box of this.boxes) {
      context.fillStyle = hues[box.layout] ?? "#a3adba";
      context.fillRect(...frameOf(box));
    }
    context.globalAlpha = 1;
    context.fillStyle = "#1c2330";
    for (const box of this.boxes)
      if (box.item && (this.found.has(box.item) || box.item === this.selected))
        context.fillRect(0, box.y * scaleY - ratio, margin, 2 * ratio);
    const [, top, , height] = frame(view.left, view.top, view.width, view.height);
    context.fillStyle = "#1c233014";
    context.strokeStyle = "#5d6878";
    context.fillRect(0, top, minimap.width, height);
    context.strokeRect(0.5, top, minimap.width - 1, height);
  }
}
