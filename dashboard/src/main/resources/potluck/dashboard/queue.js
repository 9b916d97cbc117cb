// The lists of running, waiting and finished jobs.
import { badge, hasEnded, hasRun, hasSlots, idsInReason, linked, program, reason } from "./describe.js";
import { count, duration, element, keyed } from "./dom.js";
import { fillList } from "./lists.js";
import { sentence } from "./names.js";

// For so long a finished job of this node's stays ahead of later ones.
const OWN_FIRST_MILLIS = 120000;

// The lists lose their last rows when room is short, so what this node's user looks for comes first.
export function sortJobs({ jobs, now }, deadlocks) {
  const rank = (job) => (deadlocks.has(job.id) ? 0 : 3) + (job.access === "OWN" ? 0 : job.access ? 1 : 2);
  const byRank = (a, b) => rank(a) - rank(b);
  const isFresh = (job) => job.access !== null && now - job.last_seen < OWN_FIRST_MILLIS;
  return {
    running: jobs.filter((job) => hasSlots(job) && job.mark !== null).sort(byRank),
    waiting: jobs.filter((job) => job.state === "waiting").sort(byRank),
    finished: jobs.filter(hasEnded).sort((a, b) => isFresh(b) - isFresh(a) || b.last_seen - a.last_seen),
  };
}

function outcome(job) {
  if (job.state === "ended") return "outcome unknown";
  if (!hasRun(job)) return `${job.state}, never ran`;
  return job.state === "failed" ? `failed, status ${job.exit_code}` : job.state;
}

function ending(job, now) {
  const kind = job.state === "failed" ? "outcome error" : job.state === "done" ? "outcome" : "outcome warning";
  return element("span", "figures", element("span", kind, outcome(job)), ` · ${duration(now - job.last_seen)} ago`);
}

function progress(job, millis) {
  const size = job.tasks ? `${job.tasks.done}/${count(job.tasks.total, "task")}` : count(job.n, "rank");
  const again = job.restarts ? [`run ${job.restarts + 1}`] : [];
  return element("span", "figures", [...(job.state === "idle" ? ["idle"] : []), size, ...again, duration(millis)].join(" · "));
}

function notesOn(job, jobs, deadlock) {
  const note = (classes, ...words) => element("p", `reason ${classes}`, ...words);
  const { tasks } = job;
  const notes = [];
  if (deadlock) notes.push(note("error brief", ...sentence(deadlock.problem)));
  if (job.reason || job.state === "waiting") notes.push(note("", ...reason(job, jobs)));
  if (tasks?.failed) notes.push(note("error", `${tasks.failed} of ${count(tasks.total, "task")} failed`));
  if (tasks?.done && job.state === "cancelled") notes.push(note("", `${tasks.done} of ${count(tasks.total, "task")} done`));
  if (job.silent) notes.push(note("error", ...sentence(`${job.submitter} does not answer`)));
  return notes;
}

export function showQueue({ running, waiting, finished }, { jobs, now }, deadlocks, labels) {
  const mentioned = new Set(jobs.flatMap(idsInReason));
  const row = (job, figures) => {
    const name = element("b", "", linked(job, labels.job("span", "", program(job))));
    const id = element("span", job.mark === null && mentioned.has(job.id) ? "id mentioned" : "id", job.id);
    const line = element("div", "job", badge(job), name, labels.node("span", "who", job.submitter), id, figures);
    line.title = `${job.id} ${program(job)} (${job.command}) from ${job.submitter}`;
    return keyed(job.id, element("div", "", line, ...notesOn(job, jobs, deadlocks.get(job.id))));
  };
  fillList("running", running.map((job) => row(job, progress(job, now - job.started))), "No job is running.");
  fillList("waiting", waiting.map((job) => row(job, progress(job, now - job.submitted))), "No job is waiting.");
  fillList("finished", finished.map((job) => row(job, ending(job, now))), "No job has finished lately.");
}
