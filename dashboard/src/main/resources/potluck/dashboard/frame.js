// What every page has: the theme, and asking the agent again and again.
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
  setTimeout(follow, PAUSE_MILLIS, addresses, show);
  if (answers) show(...answers);
}

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const setDark = (dark) => document.documentElement.classList.toggle("dark", dark);
const query = new URLSearchParams(location.search);
setDark(query.has("theme") ? query.get("theme") === "dark" : systemIsDark.matches);
if (!query.has("theme")) systemIsDark.onchange = () => setDark(systemIsDark.matches);
byId("theme").onclick = () => {
  systemIsDark.onchange = null;
  query.set("theme", document.documentElement.classList.toggle("dark") ? "dark" : "light");
  history.replaceState(null, "", `?${query}`);
};
