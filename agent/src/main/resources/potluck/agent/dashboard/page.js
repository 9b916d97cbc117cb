import { showDoctor } from "./doctor.js";
import { byId, element } from "./dom.js";
import { showQueue, showTimeline } from "./jobs.js";
import { showNodes } from "./nodes.js";

const PAUSE_MILLIS = 1000;
const PATIENCE_MILLIS = 10000;

let view;

function show() {
  if (!view) return;
  const running = view.jobs.filter((job) => job.state === "running" && job.mark !== null);
  const waiting = view.jobs.filter((job) => job.state === "waiting");
  const slots = view.nodes.reduce((sum, node) => sum + node.slots, 0);
  const busy = running.flatMap((job) => job.nodes).reduce((sum, place) => sum + place.slots, 0);
  const totals = [
    [view.nodes.length, view.nodes.length === 1 ? "node" : "nodes"],
    [`${busy}/${slots}`, "slots busy"],
    [running.length, "running"],
    [waiting.length, "waiting"],
  ];
  document.title = `${view.pool} · potluck`;
  byId("pool").textContent = view.pool;
  byId("totals").replaceChildren(...totals.map(([figure, words]) => element("span", "", element("b", "", figure), ` ${words}`)));
  showDoctor(view.doctor, view.now);
  showNodes(view.nodes, running);
  showQueue(running, waiting, view.now);
  showTimeline(view.jobs, view.now);
}

async function refresh() {
  try {
    const response = await fetch("pool.json", { signal: AbortSignal.timeout(PATIENCE_MILLIS) });
    if (!response.ok) throw new Error(response.statusText);
    view = await response.json();
    byId("lost").hidden = true;
  } catch {
    byId("lost").hidden = false;
  }
  setTimeout(refresh, PAUSE_MILLIS);
  show();
}

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const setDark = (dark) => document.documentElement.classList.toggle("dark", dark);
const chosen = new URLSearchParams(location.search).get("theme");
setDark(chosen ? chosen === "dark" : systemIsDark.matches);
if (!chosen) systemIsDark.onchange = () => setDark(systemIsDark.matches);
byId("theme").onclick = () => document.documentElement.classList.toggle("dark");
addEventListener("resize", show);
refresh();
