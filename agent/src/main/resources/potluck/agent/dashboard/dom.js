// Strings become text nodes and are never parsed: much of what the page shows comes from other machines.
export function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  made.className = classes;
  made.append(...children);
  return made;
}

export const byId = (id) => document.getElementById(id);

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

export function duration(millis) {
  const seconds = Math.max(0, Math.round(millis / 1000));
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

// A job has a letter as well as a colour, for those who cannot tell the colours apart.
export const letter = (job) => String.fromCharCode(65 + job.mark);
export const colour = (job) => `marked colour-${job.mark % 13}`;

const MAX_ROWS = 40;

// Nobody scrolls a projector, so rows that do not fit give way to their number.
export function fillList(list, rows, whenEmpty) {
  list.replaceChildren(...(rows.length ? rows.slice(0, MAX_ROWS) : [element("p", "quiet", whenEmpty)]));
  const more = element("p", "quiet more");
  const hide = (shown) => {
    rows[shown].remove();
    more.textContent = `and ${rows.length - shown} more`;
    list.append(more);
  };
  let shown = Math.min(rows.length, MAX_ROWS);
  if (shown < rows.length) hide(shown);
  while (shown > 1 && list.scrollHeight > list.clientHeight + 1) hide(--shown);
}
