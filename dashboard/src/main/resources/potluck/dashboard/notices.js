// What the whole room should see above the nodes: a closed pool, the offers, and a deadlock.
import { badge, lines, linked, program } from "./describe.js";
import { byId, count, element, update } from "./dom.js";
import { sentence } from "./names.js";

const MAX_OFFERS = 4;
const MAX_CAUSES = 3;

function offer([name, images]) {
  const away = images.every((image) => image.served) ? [] : [element("span", "warning", ", but its node is away")];
  return element("span", "offer", element("b", "", name), ` for ${images.map((image) => image.arch).join(" and ")}`, ...away);
}

export function showPolicy({ closed, offers }) {
  const byName = new Map();
  for (const image of offers) byName.set(image.name, [...(byName.get(image.name) ?? []), image]);
  const shown = [...byName].slice(0, MAX_OFFERS).flatMap((each, i) => [i ? "; " : "Software on offer: ", offer(each)]);
  update(byId("offers"), [element("span", "", ...shown, byName.size > MAX_OFFERS ? `; and ${byName.size - MAX_OFFERS} more` : "")]);
  byId("offers").hidden = !offers.length;
  byId("closed").hidden = !closed;
  byId("policy").hidden = !closed && !offers.length;
}

// `running` has the jobs in a deadlock first.
export function showDeadlock(running, deadlocks) {
  const [job] = running.filter((each) => deadlocks.has(each.id));
  byId("deadlock").hidden = !job;
  if (!job) return;
  const { problem, cause } = deadlocks.get(job.id);
  const others = running.filter((each) => deadlocks.has(each.id)).length - 1;
  const who = [badge(job), " ", linked(job, element("bdi", "", program(job))), " of ", element("bdi", "", job.submitter)];
  update(byId("deadlock"), [
    element("b", "", ...who, " · ", element("span", "error", ...sentence(problem))),
    element("div", "causes", ...lines(cause, "").slice(0, MAX_CAUSES)),
    ...(others ? [element("p", "quiet", `${count(others, "more job")} under Running ${others === 1 ? "is" : "are"} in a deadlock.`)] : []),
  ]);
}
