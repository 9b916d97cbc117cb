// How both pages name a job, and say what it waits for.
import { element } from "./dom.js";
import { sentence } from "./names.js";

const JOB_ID = /(?<=\bjob )([0-9a-z]+)\b/;

export const hasSlots = (job) => job.state === "running" || job.state === "idle";
export const hasEnded = (job) => !hasSlots(job) && job.state !== "waiting";
export const hasRun = (job) => job.started !== null || job.restarts > 0;
export const program = (job) => job.name ?? job.command.slice(job.command.lastIndexOf("/") + 1);

// A job has a letter as well as a colour, for those who cannot tell the colours apart.
export const letter = (job) => String.fromCharCode(65 + job.mark);
export const colour = (job) => `marked colour-${job.mark % 13}`;
export const badge = (job) => (job.mark === null ? element("span", "badge") : element("span", `badge ${colour(job)}`, letter(job)));

export function linked(job, name) {
  if (!job.access) return name;
  const link = element("a", "", name);
  link.href = `job.html?job=${job.id}`;
  return link;
}

export const idsInReason = (job) => (job.reason ?? "").split(JOB_ID).filter((_, i) => i % 2);

// A job that has no letter yet is told from its namesakes by its id.
function mention(job) {
  const name = element("bdi", "", program(job));
  return element("span", "mention", ...(job.mark === null ? [name, ` (${job.id})`] : [badge(job), " ", name]));
}

// A reason is worded for the submitter's own terminal, and names other jobs by their ids.
export function reason(job, jobs) {
  const parts = (job.reason ?? "asking for slots").split("this machine").join(job.submitter).split(JOB_ID);
  return parts.flatMap((part, i) => {
    const other = i % 2 ? jobs.find((each) => each.id === part) : undefined;
    return other ? [mention(other)] : sentence(part);
  });
}

export const lines = (text, classes) => text.split("\n").map((line) => element("p", classes, ...sentence(line)));
