// One job of this node, or one that is shown to it: what its ranks do, and who sends to whom.
import { byId, count, element, labeller, setText, update } from "./dom.js";
import { follow } from "./frame.js";
import { showTrace } from "./trace.js";

// More could not be read from the back of a room, so neighbouring ranks then share a row and a column.
const MAX_ROWS = 16;
const MAX_ROWS_WITH_FIGURES = 12;
const MAX_RANGES = 6;
const SIGNS = { computing: "▶", "in-mpi": "‖", stuck: "✕", exited: "✓", unknown: "?" };
const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

const query = new URLSearchParams(location.search);
const job = query.get("job") ?? "";
let step;

function size(bytes) {
  const unit = Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  const figure = bytes / 1024 ** unit;
  return [figure.toFixed(unit > 0 && figure < 10 ? 1 : 0), UNITS[unit]];
}

function ranges(numbers) {
  const starts = numbers.filter((number, i) => numbers[i - 1] !== number - 1);
  const ends = numbers.filter((number, i) => numbers[i + 1] !== number + 1);
  const shown = starts.slice(0, MAX_RANGES).map((start, i) => (start === ends[i] ? start : `${start}–${ends[i]}`));
  return shown.join(", ") + (starts.length > MAX_RANGES ? `, … (${numbers.length} in all)` : "");
}

const stateOf = (rank) => (step.deadlock && rank.state === "in-mpi" ? "stuck" : rank.state);
const doing = (rank) => (rank.call ? rank.call + (rank.where ? ` at ${rank.where}` : "") : rank.state);

function showDeadlock() {
  const { deadlock } = step;
  byId("deadlock").hidden = !deadlock;
  if (!deadlock) return;
  const lines = (text, classes) => text.split("\n").map((line) => element("p", classes, line));
  update(byId("deadlock"), [element("b", "error", deadlock.problem), ...lines(deadlock.cause, ""), ...lines(deadlock.remedy, "quiet")]);
}

function showGroups() {
  const groups = new Map();
  for (const rank of step.ranks) groups.set(doing(rank), [...(groups.get(doing(rank)) ?? []), rank]);
  const line = ([words, ranks]) =>
    element(
      "p",
      "",
      element("span", `badge ${stateOf(ranks[0])}`, SIGNS[stateOf(ranks[0])]),
      element("b", "", words),
      ` · ${ranks.length === 1 ? "rank" : "ranks"} ${ranges(ranks.map((rank) => rank.rank))}`,
    );
  update(byId("groups"), [...groups].map(line));
  setText("notices", step.notices.join("; "));
}

function showRanks() {
  const area = byId("ranks");
  const sideWith = (across) => Math.min(area.clientWidth / across, area.clientHeight / Math.ceil(step.ranks.length / across));
  const across = step.ranks.reduce((best, _, i) => (sideWith(i + 1) >= sideWith(best) ? i + 1 : best), 1);
  const side = Math.floor(sideWith(across));
  area.style.setProperty("--across", across);
  area.style.setProperty("--side", `${side}px`);
  area.classList.toggle("dense", side < 64);
  area.classList.toggle("tiny", side < 30);
  const label = labeller(step.ranks.map((rank) => rank.node));
  const tile = (rank) => {
    const peer = rank.peer === null || rank.peer === undefined ? "" : ` ${rank.peer}`;
    const what = rank.call ? rank.call.replace("MPI_", "") + peer : rank.state;
    const made = element("div", `rank ${stateOf(rank)}`, element("b", "", rank.rank), element("small", "", what), label("small", "", rank.node));
    made.title = `rank ${rank.rank} on ${rank.node}: ${doing(rank)}`;
    return made;
  };
  update(area, step.ranks.map(tile));
}

function showTraffic() {
  const each = Math.ceil(step.ranks.length / MAX_ROWS);
  const rows = Math.ceil(step.ranks.length / each);
  const sums = Array.from({ length: rows }, () => Array(rows).fill(null));
  for (const { from, to, bytes } of step.profile?.traffic ?? []) sums[Math.floor(from / each)][Math.floor(to / each)] += bytes;
  const most = Math.max(1, ...sums.flat());
  const heading = (row) => element("b", "", row * each);
  const cell = (bytes, from, to) => {
    if (bytes === null) return element("div", "none");
    const [figure, unit] = size(bytes);
    const made = element("div", "pair", ...(rows <= MAX_ROWS_WITH_FIGURES ? [figure, element("small", "", unit)] : []));
    made.style.setProperty("--share", bytes / most);
    made.title = `${from * each} → ${to * each}: ${figure} ${unit}`;
    return made;
  };
  byId("pairs").style.setProperty("--across", rows + 1);
  update(byId("pairs"), [
    element("b", "quiet", "↱"),
    ...sums.map((_, column) => heading(column)),
    ...sums.flatMap((row, from) => [heading(from), ...row.map((bytes, to) => cell(bytes, from, to))]),
  ]);
  const blocks = each > 1 ? `, by ${each} ranks` : "";
  setText("scale", step.profile?.traffic.length ? `row to column${blocks}; up to ${size(most).join(" ")}` : "no messages so far, other than in collective calls");
}

function show() {
  if (!step) return;
  const totals = Object.keys(SIGNS)
    .map((state) => [step.ranks.filter((rank) => stateOf(rank) === state).length, state.replace("in-mpi", "in MPI")])
    .filter(([figure]) => figure > 0);
  document.title = `${step.command} · potluck`;
  setText("program", `${step.command} · ${step.task === null || step.task === undefined ? count(step.ranks.length, "rank") : `task ${step.task}`}`);
  update(byId("totals"), totals.map(([figure, words]) => element("span", "", element("b", "", figure), ` ${words}`)));
  showDeadlock();
  showGroups();
  showRanks();
  showTraffic();
}

follow(["job.json", "trace.json"].map((name) => `${name}?job=${encodeURIComponent(job)}`), (steps, traces) => {
  showTrace(traces.at(-1));
  if (traces.length && !steps.length) setText("program", traces.at(-1).command);
  byId("step").classList.toggle("ended", steps.length === 0);
  if (steps.length === 0) return setText("totals", `Job ${job} has no ranks running from this node.`);
  step = steps.find((each) => each.deadlock) ?? steps[0];
  show();
});
byId("back").onclick = () => (byId("back").search = document.documentElement.classList.contains("dark") ? "theme=dark" : "theme=light");
addEventListener("resize", show);
