import { program } from "./describe.js";
import { showDoctor } from "./doctor.js";
import { byId, element, update } from "./dom.js";
import { follow } from "./frame.js";
import { fitLists } from "./lists.js";
import { label, labeller } from "./names.js";
import { showNodes } from "./nodes.js";
import { showDeadlock, showPolicy } from "./notices.js";
import { showQueue, sortJobs } from "./queue.js";
import { showRecent } from "./recent.js";

let view;
let deadlocks;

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
  const lists = sortJobs(view, deadlocks);
  const { running, waiting } = lists;
  const { busy, usable, away } = countSlots(view.nodes, running);
  const totals = [
    [view.nodes.length, view.nodes.length === 1 ? "node" : "nodes"],
    [`${busy}/${usable}`, "slots busy"],
    ...(away ? [[away, "unavailable"]] : []),
    [running.length, "running"],
    [waiting.length, "waiting"],
  ];
  const labels = {
    node: labeller([...view.nodes.map((node) => node.name), ...view.jobs.map((job) => job.submitter)]),
    job: labeller(view.jobs.map(program)),
  };
  document.title = `${view.pool} · potluck`;
  update(byId("pool"), [label("span", "", view.pool)]);
  update(byId("totals"), totals.map(([figure, words]) => element("span", "", element("b", "", figure), ` ${words}`)));
  showPolicy(view);
  showDeadlock(running, deadlocks);
  showDoctor(view.doctor, view.now);
  showNodes(view.nodes, running, labels.node);
  showQueue(lists, view, deadlocks, labels);
  fitLists();
  showRecent(view, labels);
}

follow(["pool.json", "deadlocks.json"], (pool, found) => {
  view = pool;
  deadlocks = new Map(Object.entries(found));
  show();
});
addEventListener("resize", show);
