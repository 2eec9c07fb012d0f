"use strict";
const element = (id) => document.getElementById(id);
const data = JSON.parse(element("data").textContent);
const canvas = element("disk"), context = canvas.getContext("2d"), count = data.names.length;
const x = new Float64Array(count), y = new Float64Array(count); // in the disk, as it is now turned
const nodesOf = data.colours.map(() => []), edgesOf = data.colours.map(() => []);
data.branch.forEach((branch, node) => nodesOf[branch].push(node));
data.edges.forEach((edge) => edgesOf[data.branch[edge[0]]].push(edge));
const searchable = data.labels.map((label, node) => `${label}\n${data.names[node]}`.toLowerCase());
const MOST_LABELS = 60, RIM = 0.97;
let radius, chosen = null, drag = null, pending = false;

// Apply the isometry (z - a) / (1 - conj(a) z), which takes a to the middle.
function move(ax, ay) {
  for (let i = 0; i < count; i++) {
    const nx = x[i] - ax, ny = y[i] - ay, dx = 1 - ax * x[i] - ay * y[i], dy = ay * x[i] - ax * y[i];
    const square = dx * dx + dy * dy;
    x[i] = (nx * dx + ny * dy) / square;
    y[i] = (ny * dx - nx * dy) / square;
  }
  redraw();
}

// Starts from the saved points, so that rounding never builds up.
function centre(node) {
  x.set(data.x);
  y.set(data.y);
  chosen = node;
  if (node === null) redraw();
  else move(x[node], y[node]);
}

function redraw() {
  if (!pending) requestAnimationFrame(draw);
  pending = true;
}

// A geodesic is an arc that meets the rim at right angles. Its tangents at the two ends cross at (tx, ty).
function geodesic(a, b) {
  const ax = x[a], ay = y[a], bx = x[b], by = y[b], length = Math.hypot(bx - ax, by - ay) * radius;
  if (length < 1.5) return;
  const bend = (ax * by - ay * bx) / (1 - ax * bx - ay * by); // the tangent of half the arc's angle
  context.moveTo(ax * radius, -ay * radius);
  if (Math.abs(bend) * length > 1) {
    const tx = (ax + bx - bend * (by - ay)) / 2, ty = (ay + by + bend * (bx - ax)) / 2;
    context.arcTo(tx * radius, -ty * radius, bx * radius, -by * radius, (length * Math.hypot(1, bend)) / Math.abs(2 * bend));
  } else context.lineTo(bx * radius, -by * radius);
}

const room = (node) => 1 - x[node] * x[node] - y[node] * y[node];

function draw() {
  pending = false;
  const ratio = window.devicePixelRatio, crowded = new Set();
  canvas.width = innerWidth * ratio;
  canvas.height = innerHeight * ratio;
  radius = 0.47 * Math.min(innerWidth, innerHeight);
  context.setTransform(ratio, 0, 0, ratio, canvas.width / 2, canvas.height / 2);
  context.strokeStyle = "#c4c8ce";
  context.arc(0, 0, radius, 0, 2 * Math.PI);
  context.stroke();
  // Most nodes share a few pixels of the rim. Only the first in each pixel is drawn, with its edge.
  const pixel = (node) => Math.round(x[node] * radius * 0.5) * 8192 + Math.round(y[node] * radius * 0.5);
  const shown = data.names.map((_, node) => data.size[node] > 3 || crowded.size < crowded.add(pixel(node)).size);
  context.lineWidth = 1 / ratio;
  data.colours.forEach((colour, branch) => {
    context.strokeStyle = context.fillStyle = colour;
    context.beginPath();
    for (const [child, parent] of edgesOf[branch]) if (shown[child]) geodesic(child, parent);
    context.stroke();
    for (const node of nodesOf[branch]) {
      const half = 0.8 + 3 * room(node);
      if (shown[node]) context.fillRect(x[node] * radius - half, -y[node] * radius - half, 2 * half, 2 * half);
    }
  });
  drawLabels();
}

function drawLabels() {
  const worth = (node) => (node === chosen ? Infinity : room(node) * Math.sqrt(data.size[node]));
  const nodes = data.names.map((_, node) => node).filter((node) => worth(node) > 0.02), taken = [];
  context.font = "13px system-ui, sans-serif";
  context.textAlign = "center";
  for (const node of nodes.sort((a, b) => worth(b) - worth(a)).slice(0, 4 * MOST_LABELS)) {
    const text = data.labels[node].slice(0, 40), half = context.measureText(text).width / 2 + 2;
    const px = x[node] * radius, py = -y[node] * radius - 7;
    if (taken.some((box) => Math.abs(box.px - px) < box.half + half && Math.abs(box.py - py) < 16)) continue;
    context.fillStyle = node === chosen ? "#ffe58a" : "#ffffffc0";
    context.fillRect(px - half, py - 12, 2 * half, 15);
    context.fillStyle = "#222";
    context.fillText(text, px, py);
    if (taken.push({ px, py, half }) === MOST_LABELS) break;
  }
}

const position = (event) => [(event.clientX - innerWidth / 2) / radius, (innerHeight / 2 - event.clientY) / radius];

function inside([px, py]) {
  const scale = Math.min(1, RIM / Math.hypot(px, py));
  return [px * scale, py * scale];
}

function nodeAt([px, py]) {
  let found = null, least = (10 / radius) ** 2;
  for (let i = 0; i < count; i++) {
    const square = (x[i] - px) ** 2 + (y[i] - py) ** 2;
    if (square < least) [found, least] = [i, square];
  }
  return found;
}

const describe = (node) => (data.labels[node] === data.names[node] ? data.names[node] : `${data.labels[node]} (${data.names[node]})`);

canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  drag = { from: inside(position(event)), start: position(event), moved: false };
};
canvas.onpointermove = (event) => {
  const here = position(event), node = drag ? null : nodeAt(here), tip = element("tip");
  tip.hidden = node === null;
  if (node !== null) {
    tip.textContent = describe(node);
    Object.assign(tip.style, { left: `${event.clientX + 12}px`, top: `${event.clientY + 12}px` });
  }
  if (drag && (drag.moved ||= Math.hypot(here[0] - drag.start[0], here[1] - drag.start[1]) * radius > 3)) {
    move(...drag.from);
    drag.from = inside(here);
    move(-drag.from[0], -drag.from[1]);
  }
};
canvas.onpointerup = (event) => {
  const node = drag && !drag.moved ? nodeAt(position(event)) : null;
  if (node !== null) centre(node);
  drag = null;
};
canvas.onpointercancel = () => (drag = null);

element("search").oninput = (event) => {
  const query = event.target.value.trim().toLowerCase();
  const nodes = query ? searchable.map((_, node) => node).filter((node) => searchable[node].includes(query)) : [];
  nodes.sort((a, b) => searchable[b].startsWith(query) - searchable[a].startsWith(query) || data.labels[a].length - data.labels[b].length);
  const button = (node) => Object.assign(document.createElement("button"), { textContent: describe(node), onclick: () => centre(node) });
  element("matches").replaceChildren(...(query && !nodes.length ? ["No match"] : nodes.slice(0, 12).map(button)));
};
element("search").onkeydown = (event) => void (event.key === "Enter" && element("matches").firstElementChild?.click());
element("reset").onclick = () => centre(null);
element("caption").textContent = data.caption;
window.onresize = redraw;
centre(data.center);
