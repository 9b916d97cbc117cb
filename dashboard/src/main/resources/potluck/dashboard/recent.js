// The chart of the running and finished jobs over time.
import { colour, letter, program } from "./describe.js";
import { byId, duration, element, keyed, update } from "./dom.js";

const MAX_LANES = 24;
const SPANS_MINUTES = [1, 2, 4, 8, 20, 40, 60];

export function showRecent({ jobs, now }, labels) {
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
    const what = element("span", "what", element("span", "", `${crossed ? "✕" : letter(job)} `), labels.job("span", "", program(job)), element("span", "", " · "));
    const bar = element("div", `bar ${colour(job)}${crossed || job.state === "ended" ? ` ${job.state}` : ""}`, what, labels.node("span", "", job.submitter));
    bar.title = `${job.id} ${job.command} from ${job.submitter}: ${job.state}`;
    bar.classList.toggle("narrow", right - left < 3);
    bar.classList.toggle("short", right - left < Math.max(12, Math.min(26, 6 + program(job).length)));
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
