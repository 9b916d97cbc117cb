// How a job stands or how it ended, how far its tasks are, and its deadlock or its failure.
import { hasEnded, hasRun, lines, reason } from "./describe.js";
import { byId, count, duration, element, ranges, update } from "./dom.js";
import { sentence } from "./names.js";

const TIMED_OUT = 124;
const MAX_KINDS_OF_FAILURE = 3;
const TASK_STATES = [["done", "done"], ["returning", "returning files"], ["running", "running"], ["failed", "failed"], ["waiting", "waiting"]];
// An explanation is as large as fits its share of the window.
const SIZES_REM = [1.7, 1.5, 1.3, 1.15, 1];

function headline(job, view, jobs) {
  const after = job.age === null ? "" : ` after ${duration(job.age)}`;
  const early = hasRun(job) ? after : " before it ran";
  const running = `Running${job.age === null ? "" : ` for ${duration(job.age)}`}`;
  switch (job.state) {
    case "done":
      return ["success", `Done${after}`];
    case "failed":
      return ["error", `Failed with status ${job.exit_code}${early}`];
    case "cancelled":
      return ["warning", `Cancelled${early}`];
    case "ended":
      return ["warning", "Its node has left the pool, so its outcome is unknown"];
    case "waiting":
      return ["", "Waiting: ", ...reason(job, jobs)];
    case "idle":
      return ["", "It holds its slots, and no step is running"];
    default:
      if (job.reason) return ["warning", `${running}; it `, ...reason(job, jobs)];
      return ["", running + (view?.script_runs && !view.running_steps && !job.tasks ? "; its script has no step running now" : "")];
  }
}

function facts(job) {
  const size = job.tasks ? `${count(job.tasks.total, "task")} of ${count(job.n, "rank")}` : count(job.n, "rank");
  const again = job.restarts ? ` · run ${job.restarts + 1}` : "";
  return [`job ${job.id} · `, element("bdi", "", job.command), ` · ${size} · from `, element("bdi", "", job.submitter), again];
}

function whyNoMore(job, view) {
  if (!job) return "This node knows of no such job in the last hour.";
  if (job.silent || (job.access && !view)) return `${job.submitter} does not answer.`;
  if (!view) return `Its ranks are shown only on ${job.submitter}, unless “potluck show ${job.id}” is run there.`;
  return hasEnded(job) && hasRun(job) && !view.step && !job.tasks ? "No figures of its ranks were kept." : "";
}

function showTasks(job, failed) {
  const tasks = job?.tasks;
  byId("tasks").hidden = !tasks;
  if (!tasks) return;
  const states = TASK_STATES.filter(([key]) => tasks[key] > 0 || key === "done");
  const share = ([key]) => {
    const made = element("span", `tasks-${key}`);
    made.style.flexGrow = tasks[key];
    return made;
  };
  const figure = ([key, words]) =>
    element("span", "", element("span", `swatch tasks-${key}`), element("b", "", tasks[key]), ` ${key === "waiting" && hasEnded(job) ? "not finished" : words}`);
  update(byId("progress"), states.map(share));
  update(byId("counts"), states.map(figure));

  const byProblem = new Map();
  for (const { task, problem } of tasks.failed ? failed : []) byProblem.set(problem, [...(byProblem.get(problem) ?? []), task]);
  const kinds = [...byProblem].slice(0, MAX_KINDS_OF_FAILURE);
  const unnamed = tasks.failed - kinds.flatMap(([, numbers]) => numbers).length;
  const line = ([problem, numbers]) =>
    element("p", "", element("b", "error", `${numbers.length === 1 ? "Task" : "Tasks"} ${ranges(numbers)}: `), ...sentence(problem));
  update(byId("failed"), [...kinds.map(line), ...(kinds.length && unnamed > 0 ? [element("p", "quiet", `and ${unnamed} more`)] : [])]);
}

function explain(id, failure, job) {
  const box = byId(id);
  box.hidden = !failure;
  if (!failure) return;
  // A terminal has the job's output above its failure.
  const remedy = failure.remedy.replace("its own messages above", `its own messages with “potluck logs ${job.id}”`);
  update(box, [element("b", "error", ...sentence(failure.problem)), ...lines(failure.cause, ""), ...lines(remedy, "quiet")]);
  for (const size of SIZES_REM) {
    box.style.fontSize = `${size}rem`;
    if (box.scrollHeight <= box.clientHeight + 1) break;
  }
}

export function showStatus(job, view, jobs) {
  const [kind, ...words] = job ? headline(job, view, jobs) : [""];
  const cause = job?.state === "cancelled" && job.failure ? [": ", ...sentence(job.failure.cause)] : [];
  update(byId("state"), [element("b", kind, ...words), element("span", "", ...cause)]);
  update(byId("facts"), [element("span", "", ...(job ? facts(job) : []))]);
  const limits = whyNoMore(job, view);
  update(byId("limits"), limits ? [element("span", "", ...sentence(limits))] : []);
  showTasks(job, view?.failed_tasks ?? []);
  // The failure of a job that ran out of time has its deadlock already.
  const deadlock = job?.exit_code === TIMED_OUT || job?.state === "done" ? null : view?.step?.deadlock;
  explain("deadlock", deadlock, job);
  explain("failure", job?.state === "failed" ? job.failure : null, job);
}
