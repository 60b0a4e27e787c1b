"use strict";
// Draws expected, actual and error side by side, with a close-up, and tells the values under the pointer.
/* global State, Cells, describeCell, canReshape, reshaped */

/**
 * @typedef {{cells: Cells, left: number, top: number, columns: number, rows: number}} Frame  Part of a view, in cells.
 * @typedef {ArrayLike<number>} Rgb
 */

const errorSide = 2;
const closeUpColumns = 32;
const closeUpRows = 16;
const valueRamp = [[40, 27, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const notFiniteColour = [255, 0, 255];

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/** @type {(stops: Rgb[], level: number) => Rgb} */
function blend(stops, level) {
  const at = Math.min(Math.max(level, 0), 1) * (stops.length - 1);
  const low = Math.min(Math.floor(at), stops.length - 2);
  return [0, 1, 2].map((channel) => stops[low][channel] + (stops[low + 1][channel] - stops[low][channel]) * (at - low));
}

/** @param {string} name  A variable of the style sheet that holds #rrggbb. */
function themeColour(name) {
  const text = getComputedStyle(document.documentElement).getPropertyValue(name).trim();
  return [1, 3, 5].map((at) => parseInt(text.slice(at, at + 2), 16));
}

/** @type {(value: number, low: number, high: number) => number} */
const within = (value, low, high) => Math.min(Math.max(value, low), high);

/** @param {number} value */
const short = (value) => String(Number.isSafeInteger(value) ? value : Number(value.toPrecision(4)));

/** @type {(style: string, text: string) => HTMLElement} */
const key = (style, text) => make("span", "key", make("i", style), text);

class Pictures {
  /**
   * @param {Element} figure
   * @param {MapData} map
   */
  constructor(figure, map) {
    this.map = map;
    this.swapsColours = false;
    const views = this.map.views.map((view) => new Cells(this.map, view));
    const [all] = views;
    const exact = views[views.length - 1];
    this.sampled = all !== exact;
    /** Negative while pixels are shown in their own colours. */
    this.component = this.map.colourRange ? -1 : this.map.focusLane;
    this.showsGrid = this.map.group[0] > 0;
    this.range = [0, 1];
    this.largestError = all.errors.reduce((most, error) => (error > most && error < Infinity ? error : most), 0);
    this.whole = {cells: all, left: 0, top: 0, columns: all.view.columns, rows: all.view.rows};
    const {columns, rows} = exact.view;
    const size = {columns: Math.min(columns, closeUpColumns), rows: Math.min(rows, closeUpRows)};
    this.closeUp = {cells: exact, left: 0, top: 0, ...(this.sampled ? {columns, rows} : size)};
    this.hasCloseUp = this.sampled || Math.max(all.view.columns, all.view.rows) > 2 * closeUpColumns;
    this.moveCloseUp(this.map.focus);

    /** @type {{canvas: HTMLCanvasElement, cursor: HTMLElement, frame: Frame, side: number}[]} */
    this.panels = [];
    this.scale = make("span", "scale");
    this.closeUpPlace = make("span", "note");
    this.tip = make("div", "tip");
    this.tip.hidden = true;
    this.elements = [this.controls(), ...this.rows(), this.tip];
    figure.append(...this.elements);
    this.draw();
    addEventListener("resize", () => this.draw());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
  }

  controls() {
    const {map} = this;
    const bar = make("p", "controls");
    if (map.lanes.length > 1 || map.colourRange) {
      const select = make("select", "");
      if (map.colourRange) select.add(new Option("colours", "-1"));
      map.lanes.forEach((component, index) => select.add(new Option(component.name || "value", String(index))));
      select.value = String(this.component);
      select.addEventListener("change", () => {
        this.component = Number(select.value);
        this.draw();
      });
      bar.append(make("label", "", "Show ", select));
    }
    if (this.showsGrid) {
      const box = Object.assign(make("input", ""), {type: "checkbox", checked: true});
      box.addEventListener("change", () => {
        this.showsGrid = box.checked;
        this.draw();
      });
      bar.append(make("label", "", box, map.perItem > 0 ? " Work-group grid" : " Grid of the work-group size"));
    }
    if (map.isBuffer && map.colourRange && map.lanes.length >= 3) {
      const box = Object.assign(make("input", "bgr"), {type: "checkbox"});
      box.addEventListener("change", () => {
        this.swapsColours = box.checked;
        this.draw();
      });
      bar.append(make("label", "", box, " Blue first (BGR)"));
    }
    bar.append(this.scale, make("span", "note", "Point at a picture for the values."));
    return bar;
  }

  legend() {
    const present = new Set(this.whole.cells.worst);
    return [
      ...(present.has(State.different) ? [key("different", "different")] : []),
      ...(present.has(State.close) ? [key("close", "close")] : []),
      ...(present.has(State.equal) ? [key("equal", "equal")] : []),
      ...([State.absent, State.unwritten, State.excused].some((state) => present.has(state)) ?
              [key("blank", "not compared")] :
              []),
    ];
  }

  rows() {
    const {stepX, stepY} = this.whole.cells.view;
    const shown = this.map.differs ? "the worst" : "one";
    const sampling = `Each cell stands for ${stepX}x${stepY} elements, and shows ${shown} of them.`;
    const note = this.sampled ? [make("p", "note", sampling)] : [];
    const closeUp = make("h4", "", "Close-up", this.closeUpPlace);
    if (!this.map.differs) {
      const near = this.hasCloseUp ? [this.panel(this.closeUp, 0, closeUp)] : [];
      return [make("div", "panels", this.panel(this.whole, 0, make("h4", "", "On both sides")), ...near), ...note];
    }
    const titles = [["Expected"], ["Actual"], ["Error", ...this.legend()]].map((parts) => make("h4", "", ...parts));
    const whole = make("div", "panels", ...titles.map((title, side) => this.panel(this.whole, side, title)));
    if (!this.hasCloseUp) return [whole];
    return [whole, ...note, closeUp, make("div", "panels", ...titles.map((_, side) => this.panel(this.closeUp, side)))];
  }

  /** @type {(frame: Frame, side: number, ...heading: Node[]) => HTMLElement} */
  panel(frame, side, ...heading) {
    const canvas = make("canvas", "");
    const cursor = make("div", "cursor");
    cursor.hidden = true;
    canvas.setAttribute("aria-label", ["Expected", "Actual", "Error"][side]);
    canvas.addEventListener("pointermove", (event) => this.point(frame, this.cellAt(frame, canvas, event), event));
    canvas.addEventListener("pointerleave", () => {
      for (const each of [this.tip, ...this.panels.map((panel) => panel.cursor)]) each.hidden = true;
    });
    canvas.addEventListener("click", (event) => {
      if (frame !== this.whole || this.sampled) return;
      this.moveCloseUp(frame.cells.place(this.cellAt(frame, canvas, event)));
      this.draw();
    });
    this.panels.push({canvas, cursor, frame, side});
    return make("div", "", ...heading, make("div", "picture", canvas, cursor));
  }

  /** @param {number[]} centre */
  moveCloseUp([x, y]) {
    const frame = this.closeUp;
    const {view} = frame.cells;
    frame.left = within(x - view.x - (frame.columns >> 1), 0, view.columns - frame.columns);
    frame.top = within(y - view.y - (frame.rows >> 1), 0, view.rows - frame.rows);
  }

  /**
   * Where several cells share the pixel under the pointer, the worst of them.
   * @type {(frame: Frame, canvas: HTMLCanvasElement, event: MouseEvent) => number}
   */
  cellAt(frame, canvas, event) {
    const box = canvas.getBoundingClientRect();
    const span = (/** @type {number} */ at, /** @type {number} */ pixels, /** @type {number} */ count) => {
      const first = within(Math.floor((at * count) / pixels), 0, count - 1);
      return [first, Math.min(first + Math.ceil(count / pixels), count)];
    };
    const [left, right] = span(event.clientX - box.left, box.width, frame.columns);
    const [top, bottom] = span(event.clientY - box.top, box.height, frame.rows);
    let best = -1;
    for (let row = top; row < bottom; row++) {
      for (let column = left; column < right; column++) {
        const cell = (frame.top + row) * frame.cells.view.columns + frame.left + column;
        if (best < 0 || frame.cells.worst[cell] > frame.cells.worst[best]) best = cell;
      }
    }
    return best;
  }

  /** @type {(frame: Frame, cell: number, event: MouseEvent) => void} */
  point(frame, cell, event) {
    const {name, workItem, rows} = describeCell(frame.cells, cell);
    const heading = make("tr", "", ...["", "expected", "actual", "error"].map((text) => make("th", "", text)));
    const lines = rows.map(
        ({state, texts}) =>
            make("tr", state === State.different ? "wrong" : "", ...texts.map((text) => make("td", "", text))));
    this.tip.replaceChildren(
        make("b", "", name), make("div", "note", workItem), make("table", "figures", heading, ...lines));
    this.tip.hidden = false;
    const below = event.clientY + 20 + this.tip.offsetHeight <= innerHeight;
    this.tip.style.left = `${Math.max(Math.min(event.clientX + 16, innerWidth - this.tip.offsetWidth - 24), 0)}px`;
    this.tip.style.top = `${below ? event.clientY + 20 : Math.max(event.clientY - 20 - this.tip.offsetHeight, 0)}px`;
    const {columns} = frame.cells.view;
    for (const {cursor, frame: shown} of this.panels) {
      cursor.hidden = shown !== frame;
      cursor.style.left = `${(100 * ((cell % columns) - frame.left)) / frame.columns}%`;
      cursor.style.top = `${(100 * (Math.floor(cell / columns) - frame.top)) / frame.rows}%`;
      cursor.style.width = `${100 / frame.columns}%`;
      cursor.style.height = `${100 / frame.rows}%`;
    }
  }

  /** Both sides share one range. It leaves out outliers, and garbage that would wash the expected picture out. */
  measure() {
    const {cells} = this.whole;
    const component = this.map.lanes[this.component];
    if (!component) {
      const [low, high] = this.map.colourRange ?? [0, 1];
      const isPlain = low === 0 && (high === 1 || high === 255);
      this.scale.replaceChildren(isPlain ? "" : `Black is ${short(low)}, and full colour ${short(high)}.`);
      return;
    }
    const [expected, actual] = [0, 1].map((side) => {
      const values = Float64Array.from(cells.worst, (state, cell) => {
        return state >= State.equal ? cells.value(side, cell, component) : NaN;
      });
      return values.filter(Number.isFinite).sort();
    });
    const rangeOf = (/** @type {Float64Array[]} */ sides, /** @type {number} */ outliers) => {
      const ends = sides.flatMap((values) => {
        const margin = Math.floor(values.length * outliers);
        return values.length > 0 ? [values[margin], values[values.length - 1 - margin]] : [];
      });
      return ends.length > 0 ? [Math.min(...ends), Math.max(...ends)] : [0, 0];
    };
    const span = (/** @type {number[]} */ [low, high]) => high - low;
    const own = rangeOf([expected], 0.005);
    const both = rangeOf([expected, actual], 0.005);
    const all = rangeOf([expected, actual], 0);
    this.range = span(own) === 0 ? all : span(both) <= 8 * span(own) ? both : own;
    const ramp = make("i", "ramp");
    ramp.style.background = `linear-gradient(to right, ${valueRamp.map((colour) => `rgb(${colour.join()})`).join()})`;
    const [low, high] = this.range;
    this.scale.replaceChildren(`${all[0] < low ? "\u2264 " : ""}${short(low)}`, ramp,
      `${all[1] > high ? "\u2265 " : ""}${short(high)}`);
    const shown = cells.worst.filter((state) => state >= State.equal).length;
    if (Math.min(expected.length, actual.length) < shown) this.scale.append(key("not-finite", "NaN or infinity"));
  }

  /**
   * Null for a cell that was not compared.
   * @type {(cells: Cells, side: number) => (cell: number) => Rgb | null}
   */
  colouring(cells, side) {
    const [equal, close, slight, wrong] = ["--equal", "--close", "--slightly-wrong", "--wrong"].map(themeColour);
    const [low, high] = this.range;
    return (cell) => {
      const state = cells.worst[cell];
      if (state < State.equal || (side === errorSide && state === State.excused)) return null;
      if (side === errorSide) {
        const level = Math.sqrt(cells.errors[cell] / this.largestError);
        return state === State.different ? blend([slight, wrong], Number.isNaN(level) ? 1 : level) :
            state === State.close        ? close :
                                           equal;
      }
      if (this.component < 0) {
        const colour = cells.colours[side].subarray(3 * cell, 3 * cell + 3);
        return this.swapsColours ? [colour[2], colour[1], colour[0]] : colour;
      }
      const value = cells.value(side, cell, this.map.lanes[this.component]);
      return Number.isFinite(value) ? blend(valueRamp, (value / 2 - low / 2) / (high / 2 - low / 2) || 0) :
                                      notFiniteColour;
    };
  }

  /** @type {(context: CanvasRenderingContext2D, frame: Frame, side: number) => void} */
  paintCells(context, frame, side) {
    const {width, height} = context.canvas;
    const {cells} = frame;
    const colourOf = this.colouring(cells, side);
    const cellAt = (/** @type {number} */ column, /** @type {number} */ row) =>
        (frame.top + row) * cells.view.columns + frame.left + column;
    const image = context.createImageData(width, height);
    let last = -1;
    let colour = null;
    for (let y = 0, at = 0; y < height; y++) {
      for (let x = 0; x < width; x++, at += 4) {
        const cell = cellAt(Math.floor((x * frame.columns) / width), Math.floor((y * frame.rows) / height));
        if (cell !== last) colour = colourOf(cell);
        last = cell;
        if (!colour) continue;
        image.data.set(colour, at);
        image.data[at + 3] = 255;
      }
    }
    context.putImageData(image, 0, 0);
    // A cell that is smaller than a pixel must not vanish if it is wrong.
    if (side !== errorSide || (frame.columns <= width && frame.rows <= height)) return;
    for (let row = 0; row < frame.rows; row++) {
      for (let column = 0; column < frame.columns; column++) {
        if (cells.worst[cellAt(column, row)] !== State.different) continue;
        context.fillStyle = `rgb(${Array.from(colourOf(cellAt(column, row)) ?? []).join()})`;
        context.fillRect(Math.floor((column * width) / frame.columns), Math.floor((row * height) / frame.rows),
          Math.ceil(width / frame.columns), Math.ceil(height / frame.rows));
      }
    }
  }

  /** @type {(context: CanvasRenderingContext2D, frame: Frame, side: number) => void} */
  paintLines(context, frame, side) {
    const {map} = this;
    const {width, height} = context.canvas;
    const {view} = frame.cells;
    const [left, top] = [view.x + frame.left, view.y + frame.top];
    const [across, down] = [width / frame.columns / view.stepX, height / frame.rows / view.stepY];
    const [groupX, groupY] = map.group;
    context.fillStyle = side === errorSide ? "rgba(128, 128, 128, 0.4)" : "rgba(255, 255, 255, 0.45)";
    // Lines that would crowd out the cells are left to the close-up.
    const gap = 6 * devicePixelRatio;
    for (let x = 1; this.showsGrid && groupX * across >= gap && x * across < width; x++) {
      if ((left + x - map.offset[0] * Math.max(map.perItem, 1)) % groupX === 0)
        context.fillRect(Math.ceil(x * across), 0, 1, height);
    }
    for (let y = 1; this.showsGrid && groupY * down >= gap && y * down < height; y++) {
      if ((((top + y) % (map.sliceRows || Infinity)) - map.offset[1]) % groupY === 0)
        context.fillRect(0, Math.ceil(y * down), width, 1);
    }
    if (frame !== this.whole || !this.hasCloseUp) return;
    const near = this.closeUp;
    const [x, y] = [near.cells.view.x + near.left - left, near.cells.view.y + near.top - top];
    for (const [colour, thickness] of /** @type {const} */ ([["#fff", 3], ["#000", 1]])) {
      context.strokeStyle = colour;
      context.lineWidth = thickness * devicePixelRatio;
      context.strokeRect(
          Math.round(x * across) + 0.5, Math.round(y * down) + 0.5, Math.ceil(near.columns * across),
          Math.ceil(near.rows * down));
    }
  }

  draw() {
    this.measure();
    const {cells, left, top, columns, rows} = this.closeUp;
    const [x, y] = [cells.view.x + left, cells.view.y + top];
    this.closeUpPlace.textContent = `columns ${x} to ${x + columns - 1}, rows ${y} to ${y + rows - 1}` +
      (this.sampled || !this.map.differs ? "" : "; click a picture above to move it");
    for (const {canvas, frame, side} of this.panels) {
      const {stepX, stepY} = frame.cells.view;
      const shape = within((frame.rows * stepY) / (frame.columns * stepX), 1 / 16, 1.5);
      canvas.width = Math.max(Math.round(canvas.clientWidth * devicePixelRatio), 1);
      canvas.height = Math.max(Math.round(canvas.width * shape), 1);
      const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
      this.paintCells(context, frame, side);
      this.paintLines(context, frame, side);
    }
  }
}

/**
 * Draws a figure, with controls that lay a buffer out anew.
 * @param {Element} figure
 */
function showPictures(figure) {
  /** @type {MapData} */
  const map = JSON.parse(figure.querySelector("script")?.textContent ?? "");
  const bar = make("p", "controls shape");
  figure.append(bar);
  let pictures = new Pictures(figure, map);
  if (!canReshape(map)) {
    if (map.isBuffer) bar.append(make("span", "note", "To lay these values out in another way, give --shape."));
    return;
  }
  const field = (/** @type {string} */ name, /** @type {string} */ label, /** @type {number | ""} */ value) => {
    const input = Object.assign(make("input", name), {type: "number", min: "1", value: String(value)});
    bar.append(make("label", "", label, " ", input));
    return input;
  };
  const width = field("width", "Width", map.views[0].columns);
  const channels = field("channels", "Channels", map.lanes.length);
  const pitch = Object.assign(field("pitch", "Pitch in bytes", ""), {placeholder: "tight"});
  const problem = make("span", "note");
  bar.append(problem);
  bar.addEventListener("input", () => {
    const [across, deep] = [Number(width.value), Number(channels.value)];
    const other = reshaped(map, across, deep, Number(pitch.value) || across * deep * map.lanes[0].size);
    problem.textContent = other ? "" : "The values make no picture of that shape.";
    if (!other) return;
    for (const element of pictures.elements) element.remove();
    pictures = new Pictures(figure, other);
  });
}

document.querySelectorAll("figure.values").forEach(showPictures);
