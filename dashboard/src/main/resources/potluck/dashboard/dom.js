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

const MAX_RANGES = 6;

export function ranges(numbers) {
  const starts = numbers.filter((number, i) => numbers[i - 1] !== number - 1);
  const ends = numbers.filter((number, i) => numbers[i + 1] !== number + 1);
  const shown = starts.slice(0, MAX_RANGES).map((start, i) => (start === ends[i] ? start : `${start}–${ends[i]}`));
  return shown.join(", ") + (starts.length > MAX_RANGES ? `, … (${numbers.length} in all)` : "");
}

// `key` tells `update` that the element is the same thing as before, wherever it now stands.
export function keyed(key, made) {
  made.dataset.key = key;
  return made;
}

const keyOf = (node) => node.dataset?.key;

// Makes the children of `parent` like `wanted`. What is unchanged stays untouched, and so stays selected and focused.
export function update(parent, wanted) {
  const old = [...parent.childNodes];
  const byKey = new Map(old.filter(keyOf).map((node) => [keyOf(node), node]));
  const children = wanted.map((fresh, i) => {
    const same = keyOf(fresh) ? byKey.get(keyOf(fresh)) : old[i];
    byKey.delete(keyOf(fresh));
    if (same?.nodeName !== fresh.nodeName || keyOf(same) !== keyOf(fresh)) return fresh;
    if (same instanceof Text) {
      if (same.data !== fresh.data) same.data = fresh.data;
      return same;
    }
    for (const name of ["className", "title", "href", "dir"]) if (same[name] !== fresh[name]) same[name] = fresh[name];
    if (same.style.cssText !== fresh.style.cssText) same.style.cssText = fresh.style.cssText;
    update(same, [...fresh.childNodes]);
    return same;
  });
  const kept = new Set(children);
  for (const node of old) if (!kept.has(node)) node.remove();
  const focused = document.activeElement;
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
  // An element that is moved loses the focus.
  if (document.activeElement !== focused) focused.focus({ preventScroll: true });
}

export const setText = (id, text) => update(byId(id), [new Text(text)]);
