import { byId, count, duration, element, fillList } from "./dom.js";

// More nodes than this leave no room for numbers, and get a map of colours.
const MAX_NUMBERED = 6;

const rate = (megabits) => (megabits >= 1000 ? `${+(megabits / 1000).toPrecision(2)}k` : `${+megabits.toPrecision(3)}`);

function finding({ status, nodes, problem, remedy }) {
  const named = nodes.length === 1 && problem.startsWith(`${nodes[0]} `);
  const blamed = named ? "" : nodes.length > 3 ? count(nodes.length, "node") : nodes.join(", ");
  const kind = status === "error" ? "error" : "warning";
  const headline = element("p", "problem", element("b", kind, blamed ? `${kind}, ${blamed}: ` : `${kind}: `), problem);
  const made = element("div", "finding", headline, element("p", "reason", remedy));
  made.title = `${nodes.join(", ")}\n${problem}\n${remedy}`;
  return made;
}

function table({ nodes, megabits }, shade) {
  const cells = [element("span", "quiet", "from ↓"), ...nodes.map((name) => element("b", "", name))];
  nodes.forEach((name, from) => {
    cells.push(element("b", "", name));
    for (let to = 0; to < nodes.length; to++) {
      const value = megabits[from]?.[to];
      const cell = value > 0 ? element("span", "rate marked", rate(value)) : element("span", "quiet", "–");
      if (value > 0) cell.style.background = shade(value);
      cells.push(cell);
    }
  });
  const made = element("div", "numbers", ...cells);
  made.style.setProperty("--across", nodes.length + 1);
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

let drawn;

function showBandwidth(report) {
  if (drawn === report?.at) return;
  drawn = report?.at;
  const measured = (report?.bandwidth?.megabits ?? []).flat().filter((value) => value > 0).sort((a, b) => a - b);
  byId("bandwidth").hidden = !measured.length;
  if (!measured.length) return;
  const median = measured[measured.length >> 1];
  const shade = (value) => (value < median / 4 ? "#ff6b5e" : value < median / 2 ? "#ffcf4d" : "#7cc4f5");
  byId("rates").textContent = `${rate(measured[0])} to ${rate(measured.at(-1))}`;
  byId("matrix").replaceChildren((report.bandwidth.nodes.length > MAX_NUMBERED ? map : table)(report.bandwidth, shade));
}

export function showDoctor(report, now) {
  showBandwidth(report);
  byId("examined").textContent = report ? `${duration(now - report.at)} ago` : "";
  const findings = report?.findings ?? [];
  const troubles = ["error", "warning"].flatMap((status) => findings.filter((one) => one.status === status));
  const calm = report ? `All is well: ${count(findings.length, "check")} passed.` : "Run “potluck doctor --bandwidth” on this machine.";
  fillList(byId("findings"), troubles.map(finding), calm);
}
