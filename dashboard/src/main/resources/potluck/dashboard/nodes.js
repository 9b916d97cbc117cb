import { colour, letter } from "./describe.js";
import { byId, element, keyed, update } from "./dom.js";

// Beyond this a square stands for several slots.
const MAX_SQUARES = 256;

// The columns that let `items` boxes of the given shape be largest, and the height of such a box.
function arrange(items, width, height, aspect) {
  let best = { columns: 1, rows: 1, size: 0 };
  for (let columns = 1; columns <= items; columns++) {
    const rows = Math.ceil(items / columns);
    const size = Math.min(width / columns / aspect, height / rows);
    if (size > best.size) best = { columns, rows, size };
  }
  return best;
}

function condition(node) {
  if (!node.answering) return "no answer";
  if (node.state !== "ready") return node.state.replace("-", " ");
  return node.slots ? "" : "submits only";
}

function path(node) {
  return node.path + (node.via ? ` by ${node.via}` : "");
}

// Whole milliseconds, so that the page does not change at every look.
function roundTrip(node) {
  return node.round_trip_ms == null ? "" : `, ${Math.max(1, Math.round(node.round_trip_ms))} ms`;
}

function squares(node, guests) {
  const parts = guests.map(({ job, slots }) => [slots, `slot ${colour(job)}`, letter(job)]);
  const used = guests.reduce((sum, guest) => sum + guest.slots, 0);
  if (node.answering) parts.push([node.slots - node.free - used, "slot held", ""]);
  parts.push([node.slots, "slot free", ""]);

  const scale = Math.min(1, MAX_SQUARES / node.slots);
  const room = Math.min(node.slots, MAX_SQUARES);
  const made = [];
  for (const [slots, classes, text] of parts) {
    for (let i = 0; i < slots * scale && made.length < room; i++) made.push(element("span", classes, text));
  }
  return made;
}

function tile(node, guests, label) {
  const note = condition(node);
  const slots = element("div", "slots", ...squares(node, guests));
  const made = element("div", note ? "node away" : "node", label("div", "name", node.name), slots);
  if (note) made.append(element("div", node.answering ? "note" : "note error", note));
  if (node.gpus.length > 0) made.append(element("div", "note", node.gpus.length === 1 ? "1 GPU" : `${node.gpus.length} GPUs`));
  if (node.path === "punched" || node.path === "relayed") {
    const how = node.via ? [element("span", "", `${node.path} by `), label("span", "", node.via)] : [node.path];
    made.append(element("div", "note path", ...how, element("span", "round-trip", roundTrip(node))));
  }
  made.title = `${node.name}: ${node.free} of ${node.slots} slots free, ${node.address}, ${[node.arch, ...node.gpus].join(", ")}, ${path(node)}${roundTrip(node)}`;
  return keyed(node.name, made);
}

export function showNodes(nodes, running, label) {
  const guests = new Map(nodes.map((node) => [node.name, []]));
  for (const job of running) {
    for (const place of job.nodes) guests.get(place.name)?.push({ job, slots: place.slots });
  }
  const ordered = [...nodes].sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  const area = byId("nodes");
  const grid = arrange(nodes.length, area.clientWidth, area.clientHeight, nodes.length > 4 ? 1.6 : 0.8);
  area.style.setProperty("--columns", grid.columns);
  area.style.setProperty("--rows", grid.rows);
  area.style.setProperty("--tile", `${grid.size}px`);
  // Three names in four fit, if that leaves them readable. The others are shortened.
  const lengths = nodes.map((node) => node.name.length).sort((a, b) => a - b);
  const usual = lengths[Math.floor(0.75 * (lengths.length - 1))];
  area.style.setProperty("--per-letter", `${area.clientWidth / grid.columns / usual}px`);
  update(area, ordered.map((node) => tile(node, guests.get(node.name), label)));

  // All measuring comes before any change, or the browser would lay the page out once for each node.
  const boxes = [...area.querySelectorAll(".slots")];
  const fits = boxes.map(({ children, clientWidth, clientHeight }) => {
    // Treating squares as a little narrow favours a block over a tower.
    const { columns, rows } = arrange(children.length, clientWidth, clientHeight, 0.8);
    return { columns, size: Math.min(clientWidth / columns, clientHeight / rows) };
  });
  boxes.forEach((box, i) => {
    box.style.setProperty("--across", fits[i].columns);
    box.style.setProperty("--slot", `${Math.min(fits[i].size, grid.size * 0.4)}px`);
  });
}
