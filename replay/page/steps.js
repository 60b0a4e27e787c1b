"use strict";
// Stepping through a work-item. Each line of the source shows the value that it has last given.

/**
 * Scrolls the row's own box, and not the page.
 * @param {HTMLElement} row
 */
function bringIntoView(row) {
  const box = /** @type {HTMLElement} */ (row.closest(".code"));
  const top = row.offsetTop - box.scrollTop;
  if (top < 2 * row.offsetHeight || top > box.clientHeight - 2 * row.offsetHeight)
    box.scrollTop = row.offsetTop - box.clientHeight / 2;
}

/** @param {HTMLElement} stepper */
function makeSteppable(stepper) {
  /** @param {string} box */
  const rowsOf = (box) =>
    /** @type {HTMLTableRowElement[]} */ (Array.from(stepper.querySelectorAll(`${box} [data-row]`)));
  const lines = rowsOf(".listing");
  const steps = rowsOf(".trail");
  const output = /** @type {HTMLOutputElement} */ (stepper.querySelector("output"));
  /** @param {HTMLElement} step */
  const lineOf = (step) => lines[Number(step.dataset.row)];
  const first = steps.findIndex((step) => step.classList.contains("first"));
  let current = 0;

  /** @param {number} index */
  const goTo = (index) => {
    steps[current].classList.remove("marked");
    current = Math.max(0, Math.min(index, steps.length - 1));
    const now = steps[current];
    const latest = new Map(steps.slice(0, current + 1).map((step) => [lineOf(step), step]));
    for (const line of lines) {
      const step = latest.get(line);
      for (const cell of [2, 3]) line.cells[cell].textContent = step?.cells[cell].textContent ?? "";
      line.className = step?.className ?? "";
    }
    if (first >= 0) lineOf(steps[first]).classList.add("parts");
    for (const row of [now, lineOf(now)]) {
      row.classList.add("marked");
      bringIntoView(row);
    }
    output.textContent = `Step ${now.cells[0].textContent}: ${now.cells[1].textContent}`;
  };

  /** @param {string} key */
  const press = (key) => {
    const index = new Map([
      ["ArrowLeft", current - 1], ["ArrowRight", current + 1], ["PageUp", current - 20], ["PageDown", current + 20],
      ["Home", 0], ["End", steps.length - 1], ["f", first >= 0 ? first : current],
    ]).get(key.length === 1 ? key.toLowerCase() : key);
    if (index !== undefined) goTo(index);
    return index !== undefined;
  };
  stepper.addEventListener("keydown", (event) => {
    if (!event.ctrlKey && !event.altKey && !event.metaKey && press(event.key)) event.preventDefault();
  });
  stepper.querySelectorAll("button").forEach((button) =>
    button.addEventListener("click", () => press(button.dataset.key ?? "")));
  steps.forEach((step, index) => step.addEventListener("click", () => goTo(index)));
  for (const line of lines) {
    line.addEventListener("click", () => {
      const own = steps.flatMap((step, index) => lineOf(step) === line ? [index] : []);
      if (own.length > 0) goTo(own.find((index) => index > current) ?? own[0]);
    });
  }
  goTo(first);
}

const steppers = /** @type {HTMLElement[]} */ (Array.from(document.querySelectorAll(".stepper")));
steppers.forEach(makeSteppable);
steppers[0]?.focus({preventScroll: true});
