// The page of one job. Only a job of this node, or one that is shown to it, has more than its state.
import { badge, hasEnded, program } from "./describe.js";
import { byId, update } from "./dom.js";
import { follow } from "./frame.js";
import { labeller } from "./names.js";
import { showRanks } from "./ranks.js";
import { showStatus } from "./status.js";
import { showTrace } from "./trace.js";
import { showTraffic } from "./traffic.js";

const id = new URLSearchParams(location.search).get("job") ?? "";
let pool;
let view;
let trace;

// The pool's list has the job's letter, and times by this node's clock. The job's own view is newer, and has its failure.
function merged() {
  const listed = pool.jobs.find((each) => each.id === id);
  if (!view) return listed && { ...listed, age: listed.started === null ? null : listed.last_seen - listed.started };
  const { summary } = view;
  const ran = summary.started === null || summary.ended === null ? null : summary.ended - summary.started;
  const age = ran ?? (listed?.started ? pool.now - listed.started : null);
  return { mark: null, ...listed, ...summary, restarts: summary.attempt, age };
}

function show() {
  if (!pool) return;
  const job = merged();
  const name = job ? program(job) : `Job ${id}`;
  document.title = `${name} · potluck`;
  update(byId("program"), [...(job && job.mark !== null ? [badge(job)] : []), labeller(pool.jobs.map(program))("span", "", name)]);
  const step = view?.step ?? null;
  const isOver = step !== null && (view.running_steps === 0 || hasEnded(job));
  showStatus(job, view, pool.jobs);
  byId("step").hidden = !step && !trace;
  byId("step").classList.toggle("with-traffic", Boolean(step?.profile));
  byId("doing").hidden = !step;
  byId("traffic").hidden = !step?.profile;
  showTrace(trace);
  showRanks(step, isOver, view, pool.nodes);
  if (step?.profile) showTraffic(step, isOver);
}

// A step's last figures are written a moment after it has gone, and a peer may miss an answer. The page stays as it was meanwhile.
function latest(fresh) {
  if (fresh) return { ...fresh, step: fresh.step ?? view?.step };
  return pool.jobs.find((each) => each.id === id)?.access ? view : undefined;
}

const ofJob = (name) => `${name}?job=${encodeURIComponent(id)}`;
follow(["pool.json", ofJob("job.json"), ofJob("trace.json")], (newPool, [fresh], traces) => {
  pool = newPool;
  view = latest(fresh);
  trace = traces.at(-1) ?? (view && trace);
  show();
});
addEventListener("resize", show);
