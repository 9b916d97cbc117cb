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

// `key` tells `update` that the element is the same thing as before, wherever it now stands.
export function keyed(key, made) {
  made.dataset.key = key;
  return made;
}

const keyOf = (node) => node.dataset?.key;

// Makes the children of `parent` like `wanted`. What is unchanged stays untouched, and so stays selected.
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
    for (const name of ["className", "title", "href"]) if (same[name] !== fresh[name]) same[name] = fresh[name];
    if (same.style.cssText !== fresh.style.cssText) same.style.cssText = fresh.style.cssText;
    update(same, [...fresh.childNodes]);
    return same;
  });
  const kept = new Set(children);
  for (const node of old) if (!kept.has(node)) node.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

export const setText = (id, text) => update(byId(id), [new Text(text)]);

function sharedLength(one, other = "") {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}

// Gives a maker of labels for these names. A label that lacks room gives up the beginning that it shares with another.
export function labeller(names) {
  const sorted = [...new Set(names)].sort();
  const heads = new Map(
    sorted.map((name, i) => {
      const shared = Math.max(sharedLength(name, sorted[i - 1]), sharedLength(name, sorted[i + 1]));
      return [name, name.slice(0, Math.min(shared, name.length - 1)).replace(/\d{1,3}$/, "")];
    }),
  );
  return (tag, classes, name) => {
    const head = heads.get(name) ?? "";
    return element(tag, `label ${classes}`, element("span", "head", head), element("span", "tail", name.slice(head.length)));
  };
}

// A browser would copy the two parts of a label as two lines.
addEventListener("copy", (event) => {
  const selection = getSelection();
  const labels = [...document.querySelectorAll(".label")].filter((label) => selection.containsNode(label, true));
  if (!labels.length) return;
  const mend = (text, label) => text.replace(`${label.firstChild.textContent}\n${label.lastChild.textContent}`, () => label.textContent);
  event.clipboardData.setData("text/plain", labels.reduce(mend, selection.toString()));
  event.preventDefault();
});
