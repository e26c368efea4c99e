// The plan page, less its data, which drawing.cc writes.
#pragma once

namespace weft::planner {

inline constexpr const char* kPageTemplate = R"html(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Memory plan</title>
<style>
  :root { color-scheme: light dark; font: 14px/1.4 system-ui, sans-serif; }
  body { margin: 20px 24px; }
  h1 { font-size: 20px; margin: 0; overflow-wrap: anywhere; }
  h2 { font-size: 15px; margin: 0; }
  p { margin: 2px 0 8px; opacity: .75; }
  #dims, #plans { display: flex; flex-wrap: wrap; gap: 8px 24px; margin: 12px 0; }
  label { display: flex; align-items: center; gap: 8px; }
  input[type=number] { width: 5em; font: inherit; }
  #problem { color: #d33; opacity: 1; }
  section { flex: 1 1 280px; min-width: 0; }
  svg { width: 100%; height: min(62vh, 520px); display: block; background: #8881; }
  rect { stroke: Canvas; stroke-width: .5; vector-effect: non-scaling-stroke; }
  rect:hover { fill: CanvasText; }
  line { stroke: CanvasText; stroke-dasharray: 5 4; vector-effect: non-scaling-stroke; pointer-events: none; }
  line.scope { stroke-dasharray: none; }
  #tip { position: fixed; max-width: 420px; padding: 6px 9px; border: 1px solid #888; border-radius: 4px;
         background: Canvas; white-space: pre-line; overflow-wrap: anywhere; pointer-events: none; }
</style>
<h1></h1>
<p>Each box is a buffer: steps run to the right, and offsets upwards. The dashed line is the most
  that is live at once, which no plan can go below.</p>
<div id="dims"></div>
<label><input type="checkbox" id="same-scale"> Draw all to one scale</label>
<p id="caption"></p>
<p id="problem"></p>
<div id="plans"></div>
<div id="tip" hidden></div>
<script type="application/json" id="data">{{data}}</script>
<script>
"use strict";
const $ = selector => document.querySelector(selector);
const data = JSON.parse($("#data").textContent);
const dims = new Map();

const operations = {
  "//": (a, b) => Math.floor(a / b),
  "%": (a, b) => a - b * Math.floor(a / b),
  min: (a, b) => Math.min(a, b),
  max: (a, b) => Math.max(a, b),
  bcast: (a, b) => a === 1 ? b : b === 1 ? a : Math.max(a, b),
};
const relations = [(a, b) => a === b, (a, b) => a !== b, (a, b) => a <= b, (a, b) => a < b];

function evaluate(e) {
  if (typeof e === "number") return e;
  const atom = a => typeof a === "string" ? dims.get(a) : a.slice(1).map(evaluate).reduce(operations[a[0]]);
  return e.slice(1).reduce((sum, term) => sum + term.slice(1).reduce((p, a) => p * atom(a), term[0]), e[0]);
}

const holds = c => relations[c.relation](evaluate(c.lhs), evaluate(c.rhs));
const greatest = numbers => numbers.reduce(operations.max, 0);
const sum = numbers => numbers.reduce((a, b) => a + b, 0);
const ascending = numbers => [...new Set(numbers)].sort((a, b) => a - b);

// Cuts time where a life starts or ends, so that the work does not grow with the step numbers.
function timeline(buffers) {
  const cuts = new Map(ascending(buffers.flatMap(b => [b.first, b.last + 1])).map((step, i) => [step, i]));
  return {zeros: () => new Array(cuts.size).fill(0), of: b => [cuts.get(b.first), cuts.get(b.last + 1)]};
}

// As Placer does: each block lies on the highest of the earlier ones of its scope that it overlaps.
function place(plan) {
  const sizes = plan.blocks.map(block => evaluate(block.size));
  const time = timeline(plan.blocks);
  const stack = order => {
    const tops = time.zeros(), offsets = new Map();
    for (const i of order) {
      const {alignment} = plan.blocks[i], life = time.of(plan.blocks[i]);
      const floor = greatest(tops.slice(...life));
      offsets.set(i, sizes[i] > 0 ? Math.ceil(floor / alignment) * alignment : floor);
      tops.fill(offsets.get(i) + sizes[i], ...life);
    }
    return {offsets, height: greatest(tops)};
  };
  const scopes = new Map();
  let height = 0;
  for (const scope of ascending(plan.blocks.map(block => block.scope))) {
    const stacks = plan.orders.map(order => stack(order.filter(i => plan.blocks[i].scope === scope)));
    scopes.set(scope, {...stacks.reduce((a, b) => b.height < a.height ? b : a), base: height});
    height += scopes.get(scope).height;
  }
  return {scopes, height};
}

function peakLive(buffers) {
  const time = timeline(buffers);
  return sum(ascending(buffers.map(b => b.scope)).map(scope => {
    const live = time.zeros();
    for (const buffer of buffers.filter(b => b.scope === scope)) {
      const size = evaluate(buffer.size), [begin, end] = time.of(buffer);
      for (let i = begin; i < end; ++i) live[i] += size;
    }
    return greatest(live);
  }));
}

function bytes(n) {
  const unit = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), 4);
  return unit ? `${(n / 1024 ** unit).toFixed(2)} ${" KMGT"[unit]}iB` : `${n} B`;
}

function add(parent, tag, attributes = {}) {
  const inSvg = tag === "svg" || parent instanceof SVGElement;
  const element = inSvg ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return parent.appendChild(element);
}

function showTip(event, text) {
  const tip = Object.assign($("#tip"), {textContent: text, hidden: false});
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
}

function draw() {
  for (const dim of data.dims) if ("equals" in dim) dims.set(dim.name, evaluate(dim.equals));
  const scene = data.scenes.find(s => s.when.every(holds));
  const outside = data.dims.find(({name, min, max}) => dims.get(name) < min || dims.get(name) > max);
  const needs = outside ? `${outside.name} within its bounds` : scene.checks.find(c => !holds(c))?.text;
  $("#caption").textContent = scene.caption;
  $("#problem").textContent = needs ? `There is no plan at these dims: it needs ${needs}.` : "";
  $("#plans").replaceChildren();
  if (needs) return;

  const steps = ascending(scene.buffers.flatMap(b => [b.first, b.last + 1]));
  const x = step => (step - steps[0]) / (steps.at(-1) - steps[0]) * 1000;
  const peak = peakLive(scene.held), images = new Map(scene.images), names = new Map(scene.scopes);
  const placements = scene.plans.map(place);
  const tallest = greatest(placements.map(p => p.height));

  scene.plans.forEach((plan, p) => {
    const {scopes, height} = placements[p];
    const section = add($("#plans"), "section", {"data-bytes": height});
    add(section, "h2").textContent = `${plan.name}: ${bytes(height)}`;
    add(section, "p").textContent = peak ? `${(height / peak).toFixed(2)} times the least, ${bytes(peak)}` : "nothing to place";
    const svg = add(section, "svg", {viewBox: "0 0 1000 1000", preserveAspectRatio: "none"});
    const scale = 980 / Math.max($("#same-scale").checked ? tallest : height, 1);
    const rule = (at, kind) => add(svg, "line", {class: kind, x1: 0, x2: 1000, y1: 1000 - at * scale, y2: 1000 - at * scale});
    scene.buffers.forEach((buffer, i) => {
      const block = plan.block_of[i], {offsets, base} = scopes.get(plan.blocks[block].scope);
      const size = evaluate(buffer.size), offset = offsets.get(block) + evaluate(plan.within[i] ?? 0);
      const box = add(svg, "rect", {
        x: x(buffer.first), width: x(buffer.last + 1) - x(buffer.first),
        y: 1000 - (base + offset + size) * scale, height: size * scale,
        fill: `hsl(${(200 + i * 137.5) % 360} 55% 60%)`,
      });
      const where = images.has(i) ? `${images.get(i).map(evaluate).join(" x ")} texels of ${plan.blocks[block].name}` : `offset ${offset}`;
      box.onpointermove = event => showTip(event,
          `${buffer.name}\n${bytes(size)} = ${buffer.formula}\n${where}, steps ${buffer.first} to ${buffer.last}`);
      box.onpointerleave = () => { $("#tip").hidden = true; };
    });
    rule(peak, "peak");
    for (const {base} of [...scopes.values()].slice(1)) rule(base, "scope");
    const parts = [...scopes].map(([scope, {height}]) => `${names.get(scope) ?? `scope ${scope}`} ${bytes(height)}`);
    if (scopes.size > 1 || images.size) add(section, "p").textContent = `From the bottom: ${parts.join(", ")}`;
  });
}

document.title = $("h1").textContent = `Memory plan of ${data.title}`;
for (const {name, min, reach, value} of data.dims.filter(dim => !("equals" in dim))) {
  dims.set(name, value);
  const label = add($("#dims"), "label");
  label.append(name);
  const inputs = [add(label, "input", {type: "range", min, max: reach, value}), add(label, "input", {type: "number", min, value})];
  for (const input of inputs) {
    input.oninput = () => {
      if (!Number.isInteger(input.valueAsNumber) || input.valueAsNumber < 0) return;
      dims.set(name, input.valueAsNumber);
      inputs.find(other => other !== input).value = input.value;
      draw();
    };
  }
}
$("#same-scale").onchange = draw;
draw();
</script>
</html>
)html";

}  // namespace weft::planner
