"use strict";
// The search box of each command list.

/**
 * Whether a row is, or summarises, the command of this number.
 * @param {HTMLElement} row
 * @param {number} number
 */
function holdsCommand(row, number) {
  const first = Number(row.firstElementChild?.textContent);
  return first <= number && number <= Number(row.dataset.last ?? first);
}

/** @param {Element} list */
function makeSearchable(list) {
  const input = /** @type {HTMLInputElement} */ (list.querySelector("input"));
  const output = /** @type {HTMLOutputElement} */ (list.querySelector("output"));
  const box = /** @type {HTMLElement} */ (list.querySelector(".code"));
  const rows = /** @type {HTMLElement[]} */ (Array.from(box.children));
  const texts =
      rows.map((row) => Array.from(row.childNodes).slice(1).map((node) => node.textContent).join("").toLowerCase());
  const showMarked = () => {
    const marked = rows.find((row) => row.classList.contains("marked"));
    box.scrollTop = marked ? marked.offsetTop - box.clientHeight / 2 : 0;
  };
  input.addEventListener("input", () => {
    const wanted = input.value.trim().toLowerCase();
    const number = /^\d+$/.test(wanted) ? Number(wanted) : NaN;
    rows.forEach((row, index) => {
      row.hidden = !texts[index].includes(wanted) && !holdsCommand(row, number);
    });
    output.textContent = wanted ? `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows` : "";
    if (!wanted) showMarked();
  });
  showMarked();
}

document.querySelectorAll(".commands").forEach(makeSearchable);
