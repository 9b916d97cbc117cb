import { byId, colour, count, duration, element, fillList, letter } from "./dom.js";

const MAX_LANES = 24;
const SPANS_MINUTES = [1, 2, 4, 8, 20, 40, 60];

const program = (job) => job.command.slice(job.command.lastIndexOf("/") + 1);

function row(job, millis, ...before) {
  const made = element(
    "div",
    "job",
    ...before,
    element("b", "", program(job)),
    element("span", "who", job.submitter),
    element("span", "figures", `${count(job.n, "rank")} · ${job.seen_late ? "≥ " : ""}${duration(millis)}`),
  );
  made.title = `${job.id} ${job.command}`;
  return made;
}

export function showQueue(running, waiting, now) {
  const runs = running.map((job) => row(job, now - job.started, element("span", `badge ${colour(job)}`, letter(job))));
  const waits = waiting.map((job) =>
    element("div", "", row(job, now - job.submitted), element("p", "reason", job.reason ?? "asking for slots")),
  );
  fillList(byId("running"), runs, "No job is running.");
  fillList(byId("waiting"), waits, "No job is waiting.");
}

export function showTimeline(jobs, now) {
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

    const outcome = job.state === "failed" || job.state === "cancelled" ? ` ${job.state}` : "";
    const label = element("span", "", `${outcome ? "✕" : letter(job)} ${program(job)} · ${job.submitter}`);
    const bar = element("div", `bar ${colour(job)}${outcome}`, label);
    bar.title = `${job.id} ${job.command} from ${job.submitter}: ${job.state}`;
    bar.classList.toggle("narrow", right - left < 3);
    bar.style.left = `${left}%`;
    bar.style.width = `${right - left}%`;
    bar.style.setProperty("--lane", lane);
    return bar;
  });

  const ticks = [`${duration(span)} ago`, `${duration(span / 2)} ago`, "now"];
  byId("axis").replaceChildren(...ticks.map((tick) => element("span", "", tick)));
  const area = byId("timeline");
  const laneHeight = area.clientHeight / Math.max(4, laneEnds.length);
  area.style.setProperty("--lane-height", `${laneHeight}px`);
  area.classList.toggle("crowded", laneHeight < 14);
  area.replaceChildren(...(bars.length ? bars : [element("p", "quiet", "No job has run lately.")]));
}
