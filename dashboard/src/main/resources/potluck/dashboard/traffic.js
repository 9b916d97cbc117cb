// The matrix of who has sent how much to whom.
import { byId, element, setText, update } from "./dom.js";

// More could not be read from the back of a room, so neighbouring ranks then share a row and a column.
const MAX_ROWS = 16;
const MAX_ROWS_WITH_FIGURES = 12;
const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

function size(bytes) {
  const unit = Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  const figure = bytes / 1024 ** unit;
  return [figure.toFixed(unit > 0 && figure < 10 ? 1 : 0), UNITS[unit]];
}

export function showTraffic(step, isOver) {
  const each = Math.ceil(step.ranks.length / MAX_ROWS);
  const rows = Math.ceil(step.ranks.length / each);
  const sums = Array.from({ length: rows }, () => Array(rows).fill(null));
  for (const { from, to, bytes } of step.profile.traffic) sums[Math.floor(from / each)][Math.floor(to / each)] += bytes;
  const most = Math.max(1, ...sums.flat());
  const heading = (row) => element("b", "", row * each);
  const cell = (bytes, from, to) => {
    if (bytes === null) return element("div", "none");
    const [figure, unit] = size(bytes);
    const made = element("div", "pair", ...(rows <= MAX_ROWS_WITH_FIGURES ? [figure, element("small", "", unit)] : []));
    made.style.setProperty("--share", bytes / most);
    made.title = `${from * each} → ${to * each}: ${figure} ${unit}`;
    return made;
  };
  byId("pairs").style.setProperty("--across", rows + 1);
  update(byId("pairs"), [
    element("b", "quiet", "↱"),
    ...sums.map((_, column) => heading(column)),
    ...sums.flatMap((row, from) => [heading(from), ...row.map((bytes, to) => cell(bytes, from, to))]),
  ]);
  const blocks = each > 1 ? `, by ${each} ranks` : "";
  setText("scale", step.profile.traffic.length ? `row to column${blocks}; up to ${size(most).join(" ")}` : `no messages${isOver ? "" : " so far"}, other than in collective calls`);
}
