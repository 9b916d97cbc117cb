// Asks the agent again and again, and says so when it does not answer.
import { byId } from "./dom.js";

const PAUSE_MILLIS = 1000;
const TIMEOUT_MILLIS = 10000;

async function read(address) {
  const response = await fetch(address, { signal: AbortSignal.timeout(TIMEOUT_MILLIS) });
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}

export async function follow(addresses, show) {
  const answers = await Promise.all(addresses.map(read)).catch(() => null);
  byId("lost").hidden = answers !== null;
  document.body.classList.toggle("stale", answers === null);
  setTimeout(follow, PAUSE_MILLIS, addresses, show);
  if (answers) show(...answers);
}

// An open list covers the window from below the banner.
new ResizeObserver(() => document.body.style.setProperty("--banner", `${byId("lost").offsetHeight}px`)).observe(byId("lost"));
