// Shows people's names for nodes and jobs, in any script, so that they can be told apart where room is short.
import { element } from "./dom.js";

const RIGHT_TO_LEFT = String.raw`(?=\p{L})[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufeff\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]`;
const pattern = (source) => new RegExp(source, "u");
const HAS_RIGHT_TO_LEFT = pattern(RIGHT_TO_LEFT);
const BEGINS_RIGHT_TO_LEFT = pattern(String.raw`^\P{L}*${RIGHT_TO_LEFT}`);
const ENDS_WITH_WORD = /(\p{L})\p{M}*[ ._-]*$/u;
// In other scripts a letter takes its shape from its neighbours.
const SEPARATE_LETTERS = /^[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\d]{2}$/u;
const SHORT_WORD = 4;

function sharedLength(one, other) {
  let length = 0;
  while (length < one.length && one[length] === other[length]) length++;
  return length;
}

// Each part of a label is laid out alone, so a cut must not fall inside a stretch that runs against the name's direction.
function keepsOrder(name, cut) {
  if (!HAS_RIGHT_TO_LEFT.test(name)) return true;
  const letter = name.slice(0, cut).match(ENDS_WITH_WORD)?.[1];
  return letter !== undefined && HAS_RIGHT_TO_LEFT.test(letter) === BEGINS_RIGHT_TO_LEFT.test(name);
}

// Where to cut a name that first differs from another at `at`: before that word or that number, if it can. 0 is nowhere.
function cutBefore(name, at) {
  const shared = name.slice(0, at);
  const word = shared.search(/[^ ._-]*$/);
  const number = shared.search(/\p{Nd}{0,3}$/u);
  const cuts = [
    at - word <= SHORT_WORD ? word : 0,
    /^\p{Nd}/u.test(name.slice(number)) ? number : 0,
    at > SHORT_WORD && SEPARATE_LETTERS.test(name.slice(at - 1, at + 1)) ? at : 0,
    word,
  ];
  return cuts.find((cut) => cut > 0 && cut < name.length && keepsOrder(name, cut)) ?? 0;
}

// Up to three parts. Each but the first begins where the name parts from some of the others.
function partsOf(name, names) {
  const forks = new Set(names.filter((other) => other !== name).map((other) => sharedLength(name, other)));
  const cuts = [...forks].map((at) => cutBefore(name, at)).filter((cut) => cut > 0);
  const starts = cuts.length ? [...new Set([0, Math.min(...cuts), Math.max(...cuts)])] : [0];
  return starts.map((start, i) => name.slice(start, starts[i + 1]));
}

// Gives a maker of labels for these names. A label that lacks room gives up what it shares with others before the rest.
export function labeller(all) {
  const names = [...new Set(all)];
  const known = new Map();
  return (tag, classes, name) => {
    if (!known.has(name)) known.set(name, partsOf(name, names));
    const parts = known.get(name);
    const spans = parts.map((part, i) => element("span", i === parts.length - 1 ? "tail" : i ? "middle" : "head", part));
    if (parts.length > 1) spans[0].style.setProperty("--letters", Math.min(8, parts[0].length));
    const made = element(tag, `label ${classes}`, ...spans);
    made.dir = BEGINS_RIGHT_TO_LEFT.test(name) ? "rtl" : "ltr";
    return made;
  };
}

export const label = labeller([]);

const WORD = String.raw`[\p{L}\p{M}\p{N}._\-]*${RIGHT_TO_LEFT}(?:[\p{L}\p{M}\p{N}._\-]*[\p{L}\p{M}\p{N}])?\p{M}*`;
const PHRASE = pattern(`(${WORD}(?: ${WORD})*)`);

// A sentence as nodes of the page. A name that runs from right to left would otherwise draw the figures beside it along.
export const sentence = (text) => (HAS_RIGHT_TO_LEFT.test(text) ? text.split(PHRASE).map((part, i) => (i % 2 ? element("bdi", "", part) : part)) : [text]);

// A browser would copy the parts of a label as lines.
addEventListener("copy", (event) => {
  const selection = getSelection();
  const labels = [...document.querySelectorAll(".label")].filter((each) => selection.containsNode(each, true));
  if (!labels.length) return;
  const mend = (text, each) => text.replace([...each.children].map((part) => part.textContent).join("\n"), () => each.textContent);
  event.clipboardData.setData("text/plain", labels.reduce(mend, selection.toString()));
  event.preventDefault();
});
