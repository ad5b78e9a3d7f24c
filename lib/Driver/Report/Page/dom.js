"use strict";
// Making elements and formatting numbers. A string only ever becomes a text
// node, so nothing that a model names is read as markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity))
    if (child != null && child !== false) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const muted = (text) => html("p", { class: "muted" }, text);
const mono = (text) => html("span", { class: "mono" }, text);
/** Loses its start if it is too long, since the end of a name says more. */
const clipped = (text) => html("span", { class: "clip", title: text }, html("bdi", {}, text));

const card = (title, note, ...children) =>
  html("div", { class: "card" }, html("h2", {}, title), note ? muted(note) : null, children);

const bar = (share, kind = "") =>
  html("span", { class: `bar ${kind}` }, html("i", { style: `width: ${100 * share || 0}%` }));

/** Pairs of a term and its value. Those without a value are left out. */
const facts = (pairs) =>
  html("dl", {}, pairs.filter(([, value]) => value != null && value !== "")
    .map(([term, value]) => [html("dt", {}, term), html("dd", {}, value)]));

const sum = (items, value) => items.reduce((total, item) => total + (value(item) ?? 0), 0);
const largest = (items, value) => items.reduce((top, item) => Math.max(top, value(item) ?? 0), 0);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function scaled(value, step, units) {
  let power = 0;
  for (; value >= step && power + 1 < units.length; power++) value /= step;
  return `${value >= 100 ? Math.round(value) : Number(value.toPrecision(3))}${units[power]}`;
}

const formatBytes = (bytes) => scaled(bytes, 1024, [" B", " KiB", " MiB", " GiB", " TiB"]);
const formatCount = (count) => scaled(count, 1000, ["", " k", " M", " G", " T"]);
const formatSeconds = (seconds) => scaled(seconds * 1e6, 1000, [" µs", " ms", " s"]);
const formatShare = (share) => `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;

/** "float32[1, 3, 8]" becomes "f32 1×3×8". */
function shortType(type) {
  const parts = /^(\w+)\[(.*)\]$/s.exec(type);
  if (!parts) return type;
  const element = parts[1].replace("bfloat", "bf").replace("float", "f").replace("uint", "u").replace("int", "i");
  return `${element} ${parts[2].split(", ").join("×")}`.trim();
}

/** "Conv + Relu ×2" */
function tally(names) {
  const counts = new Map();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].map(([name, count]) => (count > 1 ? `${name} ×${count}` : name)).join(" + ");
}
