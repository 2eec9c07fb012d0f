// The page's script. A position is either in the unit disk (x, y), with y up, or in pixels from the middle of the
// window (left, top), with top down. Nodes are numbered as in `data.names`.
"use strict";

const DISK_SHARE = 0.47; // the disk's radius, as a share of the window's shorter side
const DRAG_LIMIT = 0.97; // a drag stays this far inside the rim, where a pixel would be an endless way
const CLICK_PIXELS = 3; // a press that moves less than this is a click
const HOVER_PIXELS = 10; // the pointer picks a node within this distance
const SHORTEST_EDGE_PIXELS = 1.5; // a shorter edge is hidden by its nodes
const CELL_PIXELS = 2; // small subtrees that share a square of this side are drawn as one
const CELLS_PER_ROW = 8192; // more than any screen has
const SMALL_SUBTREE = 3; // nodes
const MOST_LABELS = 60;
const TRIES_PER_LABEL = 4; // many labels collide, so this many nodes are tried for each one
const LEAST_PROMINENCE = 0.02; // a node below this is too near the rim to label
const LONGEST_LABEL = 40; // characters
const LABEL_HEIGHT = 16; // pixels
const MOST_MATCHES = 12;

function element(id) {
  return document.getElementById(id);
}

const data = JSON.parse(element("data").textContent);
const canvas = element("disk");
const context = canvas.getContext("2d");
const allNodes = data.names.map((_, node) => node);
const searchable = allNodes.map((node) => `${data.labels[node]}\n${data.names[node]}`.toLowerCase());

// By colour, so that each colour's edges take one stroke. An edge has its child's colour.
const nodesOfBranch = data.colours.map(() => []);
const edgesOfBranch = data.colours.map(() => []);
for (const node of allNodes) nodesOfBranch[data.branch[node]].push(node);
for (const edge of data.edges) edgesOfBranch[data.branch[edge[0]]].push(edge);

// Where the nodes are in the present view.
const x = new Float64Array(allNodes.length);
const y = new Float64Array(allNodes.length);
let radius; // of the disk, in pixels
let chosen = null; // the node that was last centred
let drag = null; // the press that is in progress
let pending = false; // whether a frame has been asked for

// Moving the view

// Apply the isometry (z - a) / (1 - conj(a) z), which takes a to the middle.
function moveToMiddle(ax, ay) {
  for (let node = 0; node < x.length; node++) {
    const numeratorX = x[node] - ax;
    const numeratorY = y[node] - ay;
    const denominatorX = 1 - ax * x[node] - ay * y[node];
    const denominatorY = ay * x[node] - ax * y[node];
    const square = denominatorX * denominatorX + denominatorY * denominatorY;
    x[node] = (numeratorX * denominatorX + numeratorY * denominatorY) / square;
    y[node] = (numeratorY * denominatorX - numeratorX * denominatorY) / square;
  }
  redraw();
}

// Centre a node, or the origin for null. It starts from the saved points, so that rounding never builds up.
function centre(node) {
  x.set(data.x);
  y.set(data.y);
  chosen = node;
  if (node !== null) moveToMiddle(x[node], y[node]);
  redraw();
}

// Drawing

function redraw() {
  if (!pending) requestAnimationFrame(draw);
  pending = true;
}

function draw() {
  pending = false;
  const pixelRatio = window.devicePixelRatio;
  canvas.width = innerWidth * pixelRatio; // this also clears the canvas
  canvas.height = innerHeight * pixelRatio;
  radius = DISK_SHARE * Math.min(innerWidth, innerHeight);
  context.setTransform(pixelRatio, 0, 0, pixelRatio, canvas.width / 2, canvas.height / 2);

  context.strokeStyle = "#c4c8ce";
  context.arc(0, 0, radius, 0, 2 * Math.PI);
  context.stroke();

  const shown = nodesToShow();
  context.lineWidth = 1 / pixelRatio;
  for (let branch = 0; branch < data.colours.length; branch++) drawBranch(branch, shown);
  drawLabels();
}

// 1 - |z|², which is how large things look at a node: 1 in the middle and 0 on the rim.
function scaleAt(node) {
  return 1 - x[node] * x[node] - y[node] * y[node];
}

// Most nodes share a few pixels of the rim. Of the small subtrees in one cell, only the first is drawn, with its edge.
function nodesToShow() {
  const occupied = new Set();
  return allNodes.map((node) => {
    if (data.size[node] > SMALL_SUBTREE) return true;
    const column = Math.round((x[node] * radius) / CELL_PIXELS);
    const row = Math.round((y[node] * radius) / CELL_PIXELS);
    const cell = column * CELLS_PER_ROW + row;
    if (occupied.has(cell)) return false;
    occupied.add(cell);
    return true;
  });
}

function drawBranch(branch, shown) {
  context.strokeStyle = data.colours[branch];
  context.fillStyle = data.colours[branch];
  context.beginPath();
  for (const [child, parent] of edgesOfBranch[branch]) {
    if (shown[child]) traceGeodesic(x[child], y[child], x[parent], y[parent]);
  }
  context.stroke();
  for (const node of nodesOfBranch[branch]) {
    if (!shown[node]) continue;
    const halfSide = 0.8 + 3 * scaleAt(node);
    context.fillRect(x[node] * radius - halfSide, -y[node] * radius - halfSide, 2 * halfSide, 2 * halfSide);
  }
}

// The geodesic from a to b is an arc that meets the rim at right angles.
function traceGeodesic(ax, ay, bx, by) {
  const chord = Math.hypot(bx - ax, by - ay) * radius;
  if (chord < SHORTEST_EDGE_PIXELS) return;
  const bend = (ax * by - ay * bx) / (1 - ax * bx - ay * by); // the tangent of half the arc's angle
  context.moveTo(ax * radius, -ay * radius);
  const looksStraight = Math.abs(bend) * chord <= 1;
  if (looksStraight) {
    context.lineTo(bx * radius, -by * radius);
    return;
  }
  // The arc's tangents at its two ends cross at this corner.
  const cornerX = (ax + bx - bend * (by - ay)) / 2;
  const cornerY = (ay + by + bend * (bx - ax)) / 2;
  const arcRadius = (chord * Math.hypot(1, bend)) / Math.abs(2 * bend);
  context.arcTo(cornerX * radius, -cornerY * radius, bx * radius, -by * radius, arcRadius);
}

function prominence(node) {
  if (node === chosen) return Infinity;
  return scaleAt(node) * Math.sqrt(data.size[node]);
}

function overlap(a, b) {
  return Math.abs(a.left - b.left) < a.halfWidth + b.halfWidth && Math.abs(a.top - b.top) < LABEL_HEIGHT;
}

// The most prominent nodes get labels. One that would touch another is left out.
function drawLabels() {
  const candidates = allNodes.filter((node) => prominence(node) > LEAST_PROMINENCE);
  candidates.sort((a, b) => prominence(b) - prominence(a));
  context.font = "13px system-ui, sans-serif";
  context.textAlign = "center";
  const taken = [];
  for (const node of candidates.slice(0, TRIES_PER_LABEL * MOST_LABELS)) {
    const text = data.labels[node].slice(0, LONGEST_LABEL);
    const box = {
      left: x[node] * radius, // of the text's middle
      top: -y[node] * radius - 7, // of its baseline, just above the node
      halfWidth: context.measureText(text).width / 2 + 2,
    };
    if (taken.some((other) => overlap(box, other))) continue;
    context.fillStyle = node === chosen ? "#ffe58a" : "#ffffffc0";
    context.fillRect(box.left - box.halfWidth, box.top - 12, 2 * box.halfWidth, LABEL_HEIGHT - 1);
    context.fillStyle = "#222";
    context.fillText(text, box.left, box.top);
    taken.push(box);
    if (taken.length === MOST_LABELS) break;
  }
}

// The pointer

function pointOf(event) {
  return { x: (event.clientX - innerWidth / 2) / radius, y: (innerHeight / 2 - event.clientY) / radius };
}

function withinDragLimit(point) {
  const scale = Math.min(1, DRAG_LIMIT / Math.hypot(point.x, point.y));
  return { x: point.x * scale, y: point.y * scale };
}

// The node that is nearest to a point, or null if none is near.
function nodeAt(point) {
  let nearest = null;
  let leastSquare = (HOVER_PIXELS / radius) ** 2;
  for (let node = 0; node < x.length; node++) {
    const square = (x[node] - point.x) ** 2 + (y[node] - point.y) ** 2;
    if (square < leastSquare) {
      nearest = node;
      leastSquare = square;
    }
  }
  return nearest;
}

function describe(node) {
  if (data.labels[node] === data.names[node]) return data.names[node];
  return `${data.labels[node]} (${data.names[node]})`;
}

function showTip(node, event) {
  const tip = element("tip");
  tip.hidden = node === null;
  if (node === null) return;
  tip.textContent = describe(node);
  tip.style.left = `${event.clientX + 12}px`;
  tip.style.top = `${event.clientY + 12}px`;
}

// The point that was grabbed follows the pointer: it goes to the middle, and the middle goes to the pointer.
function dragTo(point) {
  const pixels = Math.hypot(point.x - drag.start.x, point.y - drag.start.y) * radius;
  if (pixels > CLICK_PIXELS) drag.moved = true;
  if (!drag.moved) return;
  const target = withinDragLimit(point);
  moveToMiddle(drag.grabbed.x, drag.grabbed.y);
  moveToMiddle(-target.x, -target.y);
  drag.grabbed = target;
}

canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  const start = pointOf(event);
  drag = { start, grabbed: withinDragLimit(start), moved: false };
};

canvas.onpointermove = (event) => {
  if (drag === null) {
    showTip(nodeAt(pointOf(event)), event);
  } else {
    showTip(null, event);
    dragTo(pointOf(event));
  }
};

canvas.onpointerup = (event) => {
  const isClick = drag !== null && !drag.moved;
  drag = null;
  if (!isClick) return;
  const node = nodeAt(pointOf(event));
  if (node !== null) centre(node);
};

canvas.onpointercancel = () => {
  drag = null;
};

// Searching

// The nodes whose label or name holds the query. Labels that start with it come first, and then the shorter ones.
function search(query) {
  const matches = allNodes.filter((node) => searchable[node].includes(query));
  return matches.sort((a, b) => {
    const aStarts = searchable[a].startsWith(query);
    const bStarts = searchable[b].startsWith(query);
    if (aStarts !== bStarts) return aStarts ? -1 : 1;
    return data.labels[a].length - data.labels[b].length;
  });
}

function matchButton(node) {
  const button = document.createElement("button");
  button.textContent = describe(node);
  button.onclick = () => centre(node);
  return button;
}

element("search").oninput = (event) => {
  const list = element("matches");
  const query = event.target.value.trim().toLowerCase();
  if (query === "") {
    list.replaceChildren();
    return;
  }
  const buttons = search(query).slice(0, MOST_MATCHES).map(matchButton);
  if (buttons.length === 0) list.replaceChildren("No match");
  else list.replaceChildren(...buttons);
};

element("search").onkeydown = (event) => {
  if (event.key === "Enter") element("matches").firstElementChild?.click();
};

element("reset").onclick = () => centre(null);
element("caption").textContent = data.caption;
window.onresize = redraw;
centre(data.center);
