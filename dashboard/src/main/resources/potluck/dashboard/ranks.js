// A tile for each rank of one step, and the places where they are.
import { byId, count, element, ranges, setText, update } from "./dom.js";
import { labeller, sentence } from "./names.js";

const SIGNS = { computing: "▶", "in-mpi": "‖", stuck: "✕", failed: "✕", stopped: "■", exited: "✓", unknown: "?" };

// Nothing computes or waits in a step that is over.
function stateOf(rank, step, isOver) {
  if (step.deadlock && rank.state === "in-mpi") return "stuck";
  return isOver && rank.state !== "exited" && rank.state !== "failed" ? "stopped" : rank.state;
}

function doing(rank, isOver) {
  const call = rank.call && rank.call + (rank.where ? ` at ${rank.where}` : "");
  if (!isOver || rank.shown === "exited" || rank.shown === "failed") return call || rank.shown;
  return call ? `stopped in ${call}` : `stopped${rank.after ? ` after ${rank.after}` : ""}`;
}

function showGroups(ranks, isOver) {
  const groups = new Map();
  for (const rank of ranks) groups.set(doing(rank, isOver), [...(groups.get(doing(rank, isOver)) ?? []), rank]);
  const line = ([words, group]) =>
    element(
      "p",
      "",
      element("span", `badge ${group[0].shown}`, SIGNS[group[0].shown]),
      element("b", "", ...sentence(words)),
      ` · ${group.length === 1 ? "rank" : "ranks"} ${ranges(group.map((rank) => rank.rank))}`,
    );
  update(byId("groups"), [...groups].map(line));
}

function showTiles(ranks, profile, isOver, nodes) {
  const area = byId("ranks");
  const { clientWidth, clientHeight } = area;
  const sideWith = (across) => Math.min(clientWidth / across, clientHeight / Math.ceil(ranks.length / across));
  const across = ranks.reduce((best, _, i) => (sideWith(i + 1) >= sideWith(best) ? i + 1 : best), 1);
  const side = Math.floor(sideWith(across));
  area.style.setProperty("--across", across);
  area.style.setProperty("--side", `${side}px`);
  area.classList.toggle("dense", side < 64);
  area.classList.toggle("small", side < 40);
  area.classList.toggle("tiny", side < 24);
  const label = labeller([...ranks.map((rank) => rank.node), ...nodes.map((node) => node.name)]);
  const totals = new Map((profile?.ranks ?? []).map((each) => [each.rank, each]));
  const what = (rank) => {
    if (rank.call) return rank.call.replace("MPI_", "") + (rank.peer === null ? "" : ` ${rank.peer}`);
    const { mpi_seconds: inMpi = 0, computing_seconds: computing = 0 } = totals.get(rank.rank) ?? {};
    return rank.shown === "exited" && inMpi + computing > 0 ? `${Math.round((100 * inMpi) / (inMpi + computing))}% MPI` : rank.shown;
  };
  const tile = (rank) => {
    const made = element("div", `rank ${rank.shown}`, element("b", "", rank.rank), element("small", "call", what(rank)), label("small", "", rank.node));
    made.title = `rank ${rank.rank} on ${rank.node}: ${doing(rank, isOver)}`;
    return made;
  };
  update(area, ranks.map(tile));
}

// Which of a job's steps or tasks this is, where it has several.
function caption(step, isOver, { summary, running_steps: running }) {
  const isPart = step.task !== null || step.step > 0 || step.command !== summary.command;
  if (!isPart) return isOver ? ["as they ended"] : [];
  const which = step.task === null ? `step ${step.step}` : `task ${step.task}`;
  const rest = isOver ? ", as they ended" : running > 1 ? `; ${count(running - 1, step.task === null ? "other step" : "other task")} running` : "";
  return [`of ${which}, `, element("bdi", "", step.command), rest];
}

export function showRanks(step, isOver, view, nodes) {
  const ranks = (step?.ranks ?? []).map((rank) => ({ ...rank, shown: stateOf(rank, step, isOver) }));
  const totals = Object.keys(SIGNS)
    .map((state) => [ranks.filter((rank) => rank.shown === state).length, state.replace("in-mpi", "in MPI")])
    .filter(([figure]) => figure > 0);
  update(byId("totals"), totals.map(([figure, words]) => element("span", "", element("b", "", figure), ` ${words}`)));
  update(byId("which"), [element("span", "", ...(step ? caption(step, isOver, view) : []))]);
  setText("notices", step?.notices.join("; ") ?? "");
  showGroups(ranks, isOver);
  if (ranks.length) showTiles(ranks, step.profile, isOver, nodes);
  else update(byId("ranks"), []);
}
