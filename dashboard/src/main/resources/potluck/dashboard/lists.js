import { byId, element, update } from "./dom.js";

// The lists share one column. When it is too short, each gets a height in proportion to its weight.
const WEIGHTS = { running: 1.8, waiting: 1.3, finished: 1, findings: 1.5 };
const MAX_ROWS = 30;

export function fillList(id, rows, whenEmpty) {
  update(byId(id), rows.length ? rows : [element("p", "quiet", whenEmpty)]);
}

function showRows(list, shown) {
  list.shown = Math.min(shown, list.rows.length);
  list.rows.forEach((row, i) => row.toggleAttribute("hidden", i >= list.shown));
}

// It is set once the rows are known, since a button that is hidden even for a moment loses the focus.
function showButton({ button, open, rows, shown }) {
  button.hidden = !open && shown === rows.length;
  button.ariaExpanded = String(open);
  update(button, [new Text(open ? "close" : `and ${rows.length - shown} more`)]);
}

// Nobody scrolls a projector, so rows that do not fit give way to a button that opens the whole list.
export function fitLists() {
  const column = document.querySelector("aside");
  const lists = Object.entries(WEIGHTS).map(([id, weight]) => {
    const box = byId(id);
    const card = box.parentElement;
    return { box, weight, rows: [...box.children], button: card.querySelector(".more"), open: card.matches(".open") };
  });
  for (const list of lists) showRows(list, list.open ? Infinity : MAX_ROWS);
  const claim = (list) => list.box.offsetHeight / list.weight;
  while (column.scrollHeight > column.clientHeight + 1) {
    const [greediest] = lists.filter((list) => !list.open && list.shown > 1).sort((a, b) => claim(b) - claim(a));
    if (!greediest) break;
    showRows(greediest, greediest.shown - 1);
  }
  lists.forEach(showButton);
}

for (const button of document.querySelectorAll(".more")) {
  button.onclick = () => {
    button.closest("section").classList.toggle("open");
    fitLists();
  };
}

addEventListener("keydown", ({ key }) => key === "Escape" && document.querySelector(".open .more")?.click());
