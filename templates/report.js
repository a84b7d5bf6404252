// The page is complete without this, apart from the pattern maps, sorting and filtering.
"use strict";

/**
 * @template {Element} T
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T[]}
 */
function all(parent, selector, type) {
  return [...parent.querySelectorAll(selector)].flatMap((node) => (node instanceof type ? [node] : []));
}

/**
 * Fills a map in when its failure is opened: a page may have hundreds, of 1024 cells each.
 * @param {HTMLElement} map
 */
function drawMap(map) {
  const passes = [...(map.dataset.cells ?? "")].map((cell) => cell === "1");
  const edges = Number(map.dataset.edges);
  const [readout] = all(map.parentElement ?? map, "output", HTMLOutputElement);
  const cells = passes.map((passed, pattern) => {
    const ready = Array.from({ length: edges }, (_, edge) => (pattern >> edge) & 1).join(" ");
    const cell = document.createElement("i");
    cell.className = passed ? "passed" : "failed";
    cell.title = `Pattern ${pattern} ${cell.className}\nready from edge 0: ${ready}`;
    return cell;
  });
  let current = 0;
  /** @param {number} pattern */
  const select = (pattern) => {
    if (!cells[pattern]) return;
    cells[current].classList.remove("current");
    current = pattern;
    cells[current].classList.add("current");
    readout.value = cells[current].title;
  };
  map.replaceChildren(...cells);
  map.addEventListener("pointermove", ({ target }) => select(cells.findIndex((cell) => cell === target)));
  map.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -32, ArrowDown: 32 }[event.key];
    if (!step) return;
    event.preventDefault();
    select(current + step);
  });
  select(Math.max(passes.indexOf(false), 0));
}

/** @param {HTMLButtonElement} button */
async function copyCommand(button) {
  const [code] = all(button.parentElement ?? button, "code", HTMLElement);
  getSelection()?.selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    // A page that is served over plain HTTP has no clipboard.
    button.textContent = "Selected";
  }
}

/** @param {HTMLTableElement} table */
function enliven(table) {
  const rows = [...table.tBodies[0].rows];
  const [filter, onlyRed] = all(document, "#filter, #only-red", HTMLInputElement);
  const [shown] = all(document, "#shown", HTMLOutputElement);
  const applyFilter = () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const text = [...row.cells].slice(0, 3).map((cell) => cell.textContent).join(" ").toLowerCase();
      row.hidden = !words.every((word) => text.includes(word)) || (onlyRed.checked && !row.matches(".red"));
    }
    shown.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} shown`;
  };
  filter.addEventListener("input", applyFilter);
  onlyRed.addEventListener("input", applyFilter);
  applyFilter();

  const { compare } = new Intl.Collator("en", { numeric: true });
  const headers = all(table, "th", HTMLTableCellElement);
  for (const header of headers) {
    header.querySelector("button")?.addEventListener("click", () => {
      const sign = header.ariaSort === "ascending" ? -1 : 1;
      for (const other of headers) other.ariaSort = null;
      header.ariaSort = sign > 0 ? "ascending" : "descending";
      /** @param {HTMLTableRowElement} row */
      const text = (row) => row.cells[header.cellIndex].textContent ?? "";
      table.tBodies[0].append(...rows.sort((a, b) => sign * compare(text(a), text(b))));
    });
  }
}

function openLinkedFailure() {
  const target = document.getElementById(location.hash.slice(1));
  const failure = target instanceof HTMLDetailsElement ? target : target?.querySelector("details");
  if (failure) failure.open = true;
}

for (const failure of all(document, "details", HTMLDetailsElement)) {
  failure.addEventListener("toggle", () => all(failure, ".map", HTMLElement).forEach(drawMap), { once: true });
}
for (const button of all(document, ".copy", HTMLButtonElement)) {
  button.addEventListener("click", () => copyCommand(button));
}
all(document, "#designs", HTMLTableElement).forEach(enliven);
addEventListener("hashchange", openLinkedFailure);
openLinkedFailure();
