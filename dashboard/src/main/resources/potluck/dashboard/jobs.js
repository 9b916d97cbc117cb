import { byId, colour, count, duration, element, keyed, letter, update } from "./dom.js";
import { fillList } from "./lists.js";

const MAX_LANES = 24;
const SPANS_MINUTES = [1, 2, 4, 8, 20, 40, 60];

const program = (job) => job.name ?? job.command.slice(job.command.lastIndexOf("/") + 1);
const badge = (job) => (job.mark === null ? element("span", "badge") : element("span", `badge ${colour(job)}`, letter(job)));

function outcome(job) {
  if (job.state === "ended") return "outcome unknown";
  if (job.started === null) return `${job.state}, never ran`;
  return job.state === "failed" ? `failed, status ${job.exit_code}` : job.state;
}

export function showQueue(running, waiting, finished, own, now, label) {
  const row = (job, figures, ...notes) => {
    const name = own.has(job.id) ? element("a", "", program(job)) : program(job);
    if (own.has(job.id)) name.href = `job.html?job=${job.id}${location.search.replace("?", "&")}`;
    if (own.get(job.id)?.deadlock) notes.push(element("p", "reason error", own.get(job.id).deadlock.problem));
    const line = element("div", "job", badge(job), element("b", "", name), label("span", "who", job.submitter), figures);
    line.title = `${job.id} ${job.command}`;
    if (job.silent) notes.push(element("p", "reason error", `${job.submitter} does not answer`));
    return keyed(job.id, element("div", "", line, ...notes));
  };
  const size = (job) => (job.tasks ? `${job.tasks.done}/${count(job.tasks.total, "task")}` : count(job.n, "rank"));
  const age = (job, since) =>
    element("span", "figures", `${job.state === "idle" ? "idle · " : ""}${size(job)} · ${job.seen_late ? "≥ " : ""}${duration(now - since)}`);
  // A reason is worded for the submitter's own terminal.
  const reason = (job) => element("p", "reason", (job.reason ?? "asking for slots").split("this machine").join(job.submitter));
  const ending = (job) =>
    element(
      "span",
      "figures",
      element("span", job.state === "failed" ? "outcome error" : job.state === "done" ? "outcome" : "outcome warning", outcome(job)),
      ` · ${duration(now - job.last_seen)} ago`,
    );
  const latestFirst = [...finished].sort((a, b) => b.last_seen - a.last_seen);
  fillList("running", running.map((job) => row(job, age(job, job.started))), "No job is running.");
  fillList("waiting", waiting.map((job) => row(job, age(job, job.submitted), reason(job))), "No job is waiting.");
  fillList("finished", latestFirst.map((job) => row(job, ending(job))), "No job has finished lately.");
}

export function showTimeline(jobs, now, label) {
  const started = jobs.filter((job) => job.started !== null).sort((a, b) => a.started - b.started);
  const age = started.length ? now - started[0].started : 0;
  const span = 60000 * (SPANS_MINUTES.find((minutes) => minutes * 60000 >= age) ?? SPANS_MINUTES.at(-1));
  const percent = (time) => Math.min(100, Math.max(0, 100 - (100 * (now - time)) / span));

  const laneEnds = [];
  const bars = started.map((job) => {
    const left = Math.min(percent(job.started), 99.4);
    const right = Math.max(percent(job.last_seen), left + 0.6);
    let lane = laneEnds.findIndex((end) => end <= left);
    if (lane < 0) lane = laneEnds.length < MAX_LANES ? laneEnds.length : laneEnds.indexOf(Math.min(...laneEnds));
    laneEnds[lane] = right;

    const crossed = job.state === "failed" || job.state === "cancelled";
    const what = element("span", "what", `${crossed ? "✕" : letter(job)} ${program(job)} · `);
    const bar = element("div", `bar ${colour(job)}${crossed || job.state === "ended" ? ` ${job.state}` : ""}`, what, label("span", "", job.submitter));
    bar.title = `${job.id} ${job.command} from ${job.submitter}: ${job.state}`;
    bar.classList.toggle("narrow", right - left < 3);
    bar.classList.toggle("short", right - left < 12);
    bar.style.left = `${left}%`;
    bar.style.width = `${right - left}%`;
    bar.style.setProperty("--lane", lane);
    return keyed(job.id, bar);
  });

  const ticks = [`${duration(span)} ago`, `${duration(span / 2)} ago`, "now"];
  update(byId("axis"), ticks.map((tick) => element("span", "", tick)));
  const area = byId("timeline");
  const laneHeight = area.clientHeight / Math.max(4, laneEnds.length);
  area.style.setProperty("--lane-height", `${laneHeight}px`);
  area.classList.toggle("crowded", laneHeight < 14);
  update(area, bars.length ? bars : [element("p", "quiet", "No job has run lately.")]);
}
