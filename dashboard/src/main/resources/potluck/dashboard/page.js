import { showDoctor } from "./doctor.js";
import { byId, element, labeller, setText, update } from "./dom.js";
import { follow } from "./frame.js";
import { showQueue, showTimeline } from "./jobs.js";
import { fitLists } from "./lists.js";
import { showNodes } from "./nodes.js";

let view;
let own;

// A node that takes no new jobs counts only with the slots that jobs still use on it.
function countSlots(nodes, running) {
  const used = new Map();
  for (const { name, slots } of running.flatMap((job) => job.nodes)) used.set(name, (used.get(name) ?? 0) + slots);
  const sum = (slotsOf) => nodes.reduce((total, node) => total + slotsOf(node), 0);
  const busy = (node) => Math.min(node.slots, used.get(node.name) ?? 0);
  const usable = sum((node) => (node.answering && node.state === "ready" ? node.slots : busy(node)));
  return { busy: sum(busy), usable, away: sum((node) => node.slots) - usable };
}

function show() {
  if (!view) return;
  const hasSlots = (job) => job.state === "running" || job.state === "idle";
  const running = view.jobs.filter((job) => hasSlots(job) && job.mark !== null);
  const waiting = view.jobs.filter((job) => job.state === "waiting");
  const finished = view.jobs.filter((job) => !hasSlots(job) && job.state !== "waiting");
  const { busy, usable, away } = countSlots(view.nodes, running);
  const totals = [
    [view.nodes.length, view.nodes.length === 1 ? "node" : "nodes"],
    [`${busy}/${usable}`, "slots busy"],
    ...(away ? [[away, "unavailable"]] : []),
    [running.length, "running"],
    [waiting.length, "waiting"],
  ];
  const label = labeller([...view.nodes.map((node) => node.name), ...view.jobs.map((job) => job.submitter)]);
  document.title = `${view.pool} · potluck`;
  setText("pool", view.pool);
  update(byId("totals"), totals.map(([figure, words]) => element("span", "", element("b", "", figure), ` ${words}`)));
  showDoctor(view.doctor, view.now);
  showNodes(view.nodes, running, label);
  showQueue(running, waiting, finished, own, view.now, label);
  fitLists();
  showTimeline(view.jobs, view.now, label);
}

follow(["pool.json", "own.json"], (pool, jobs) => {
  view = pool;
  own = new Map(jobs.map((job) => [job.id, job]));
  show();
});
addEventListener("resize", show);
