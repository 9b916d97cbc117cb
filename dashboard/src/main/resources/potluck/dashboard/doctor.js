import { byId, count, duration, element, setText } from "./dom.js";
import { fillList } from "./lists.js";
import { labeller, sentence } from "./names.js";

// More nodes than this leave no room for numbers, and get a map of colours.
const MAX_NUMBERED = 6;

// Each colour, and the part of the usual rate from which it applies. The doctor calls a rate slow below 0.7.
const SHADES = [["#7cc4f5", 0.7], ["#ffcf4d", 0.25], ["#ff6b5e", 0]];

const rate = (megabits) => (megabits >= 1000 ? `${+(megabits / 1000).toPrecision(2)}k` : `${+megabits.toPrecision(3)}`);

function finding({ status, nodes, problem, remedy }) {
  const named = nodes.length === 1 && problem.startsWith(`${nodes[0]} `);
  const blamed = named ? "" : nodes.length > 3 ? count(nodes.length, "node") : nodes.join(", ");
  const kind = status === "error" ? "error" : "warning";
  const headline = element("p", "problem", element("b", kind, ...sentence(blamed ? `${kind}, ${blamed}: ` : `${kind}: `)), ...sentence(problem));
  const made = element("div", "finding", headline, element("p", "reason", ...sentence(remedy)));
  if (nodes.length > 3) made.append(element("details", "reason", element("summary", "", "which nodes"), ...sentence(nodes.join(", "))));
  return made;
}

function table({ nodes, megabits }, shade) {
  const label = labeller(nodes);
  const cells = [element("span", "quiet", "from ↓"), ...nodes.map((name) => label("b", "", name))];
  nodes.forEach((name, from) => {
    cells.push(label("b", "", name));
    for (let to = 0; to < nodes.length; to++) {
      const value = megabits[from]?.[to];
      const cell = value > 0 ? element("span", "rate marked", rate(value)) : element("span", "quiet", "–");
      if (value > 0) cell.style.background = shade(value);
      cells.push(cell);
    }
  });
  const made = element("div", "numbers", ...cells);
  made.style.setProperty("--across", nodes.length);
  return made;
}

function map({ nodes, megabits }, shade) {
  const canvas = element("canvas", "");
  canvas.width = canvas.height = nodes.length;
  const pen = canvas.getContext("2d");
  megabits.forEach((row, from) =>
    row.forEach((value, to) => {
      pen.fillStyle = value > 0 ? shade(value) : "transparent";
      pen.fillRect(to, from, 1, 1);
    }),
  );
  canvas.onmousemove = ({ offsetX, offsetY }) => {
    const from = Math.floor((offsetY / canvas.clientHeight) * nodes.length);
    const to = Math.floor((offsetX / canvas.clientWidth) * nodes.length);
    canvas.title = `${nodes[from]} to ${nodes[to]}: ${megabits[from]?.[to] ? rate(megabits[from][to]) : "not measured"}`;
  };
  return canvas;
}

// The median of each machine's best rates, out and in. One slow machine of three spoils most of the paths, but not this.
function usualRate(megabits) {
  const sent = megabits.map((row) => Math.max(0, ...row));
  const received = megabits.map((_, to) => Math.max(0, ...megabits.map((row) => row[to] ?? 0)));
  const peaks = [...sent, ...received].filter((value) => value > 0).sort((a, b) => a - b);
  return peaks[peaks.length >> 1];
}

function keyLine([fill, part], i, usual) {
  const swatch = element("span", "swatch");
  swatch.style.background = fill;
  return element("p", "", swatch, i ? `below ${rate(usual * SHADES[i - 1][1])}` : `from ${rate(usual * part)}`);
}

let drawn;

function showBandwidth(report) {
  const rates = JSON.stringify(report?.bandwidth);
  if (drawn === rates) return;
  drawn = rates;
  const measured = (report?.bandwidth?.megabits ?? []).flat().filter((value) => value > 0).sort((a, b) => a - b);
  byId("bandwidth").hidden = !measured.length;
  if (!measured.length) return;
  const usual = usualRate(report.bandwidth.megabits);
  const shade = (value) => SHADES.find(([, part]) => value >= usual * part)[0];
  byId("key").replaceChildren(...SHADES.map((each, i) => keyLine(each, i, usual)));
  byId("rates").textContent = `${rate(measured[0])} to ${rate(measured.at(-1))}`;
  byId("matrix").replaceChildren((report.bandwidth.nodes.length > MAX_NUMBERED ? map : table)(report.bandwidth, shade));
}

export function showDoctor(report, now) {
  showBandwidth(report);
  setText("examined", report ? `${duration(now - report.at)} ago` : "");
  const findings = report?.findings ?? [];
  const troubles = ["error", "warning"].flatMap((status) => findings.filter((one) => one.status === status));
  const calm = report ? `All is well: ${count(findings.length, "check")} passed.` : "Run “potluck doctor --bandwidth” on this machine.";
  fillList("findings", troubles.map(finding), calm);
}
