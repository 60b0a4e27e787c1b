"use strict";
// A comparison's values, as values_section.cpp stores them: decoding, and what to say of one element.
/* exported State, Cells, describeCell, canReshape, reshaped */

/**
 * @typedef {{name: string, offset: number, size: number, kind: "float" | "signed" | "unsigned"}} Component
 * @typedef {{x: number, y: number, columns: number, rows: number, stepX: number, stepY: number,
 *            states: string, chosen: string, values: string[], colours: string[]}} ViewData
 * @typedef {{elementSize: number, cellSize: number, isImage: boolean, isBuffer: boolean, origin: number, width: number,
 *            sliceRows: number, perItem: number, followsLaunch: boolean, dimensions: number, offset: number[],
 *            local: number[], group: number[], focus: number[], focusLane: number, differs: boolean,
 *            colourRange: number[] | null, lanes: Component[], views: ViewData[]}} MapData
 */

/** ValueState of readback.hpp. */
const State = {absent: 0, unwritten: 1, equal: 2, excused: 3, close: 4, different: 5};

/** @param {string} text */
function fromBase64(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return bytes;
}

/** @param {Uint8Array} bytes */
const toBase64 = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));

/**
 * Whether the map holds every value of a buffer, and all are of one type.
 * @param {MapData} map
 */
function canReshape({isBuffer, views, lanes, cellSize, elementSize}) {
  return isBuffer && views.length === 1 && cellSize === elementSize &&
      lanes.every(({size, kind}) => size === lanes[0].size && kind === lanes[0].kind);
}

/**
 * The same values as a picture whose rows are `pitch` bytes apart. Null if they make none of that shape.
 * @type {(map: MapData, width: number, channels: number, pitch: number) => MapData | null}
 */
function reshaped(map, width, channels, pitch) {
  const [view] = map.views;
  const {size, kind} = map.lanes[0];
  const states = fromBase64(view.states);
  const [rowLength, stride] = [width * channels, pitch / size];
  if (![width, channels, stride].every((number) => Number.isInteger(number) && number > 0)) return null;
  if (channels > 4 || stride < rowLength || rowLength > states.length) return null;
  const rows = Math.ceil(states.length / stride);
  const cropped = (/** @type {Uint8Array} */ all, /** @type {number} */ unit) => {
    const result = new Uint8Array(rows * rowLength * unit);
    for (let row = 0; row < rows; row++)
      result.set(all.subarray(row * stride * unit, (row * stride + rowLength) * unit), row * rowLength * unit);
    return result;
  };
  const values = view.values.map((text) => cropped(fromBase64(text), size));
  const hasColours = size === 1 && kind === "unsigned" && channels !== 2;
  const colours = values.map((side) => Uint8Array.from({length: hasColours ? 3 * rows * width : 0}, (_, at) => {
    return side[Math.floor(at / 3) * channels + (at % 3) % channels];
  }));
  const focus = ((map.focus[1] - view.y) * view.columns + map.focus[0] - view.x) * map.lanes.length + map.focusLane;
  const lanes = Array.from({length: channels}, (_, at) => ({name: `channel ${at}`, offset: at * size, size, kind}));
  const layout = {x: 0, y: 0, columns: width, rows, states: toBase64(cropped(states, 1))};
  return {
    ...map,
    ...{elementSize: channels * size, cellSize: channels * size, isImage: true, width, sliceRows: 0, lanes},
    ...{perItem: 0, followsLaunch: false, group: [0, 0], colourRange: hasColours ? [0, 255] : null},
    focus: [Math.min(Math.floor((focus % stride) / channels), width - 1), Math.floor(focus / stride)],
    focusLane: (focus % stride) % channels,
    views: [{...view, ...layout, values: values.map(toBase64), colours: colours.map(toBase64)}],
  };
}

/** @param {number} bits */
function halfValue(bits) {
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  const special = fraction === 0 ? Infinity : NaN;
  const magnitude =
      exponent === 31 ? special : (exponent === 0 ? fraction * 2 : 1024 + fraction) * 2 ** (exponent - 25);
  return bits >> 15 ? -magnitude : magnitude;
}

/** One view of a map. Side 0 is the expected one, and side 1 the actual. */
class Cells {
  /**
   * @param {MapData} map
   * @param {ViewData} view
   */
  constructor(map, view) {
    this.map = map;
    this.view = view;
    this.count = view.columns * view.rows;
    this.values = view.values.map((text) => new DataView(fromBase64(text).buffer));
    this.colours = view.colours.map(fromBase64);
    this.states = fromBase64(view.states);
    this.chosen = new Uint32Array(fromBase64(view.chosen).buffer);
    /** The worst state and the largest error among each cell's components. */
    this.worst = new Uint8Array(this.count);
    this.errors = new Float64Array(this.count);
    this.states.forEach((state, at) => {
      const cell = Math.floor(at / map.lanes.length);
      this.worst[cell] = Math.max(this.worst[cell], state);
      if (state < State.close) return;
      const component = map.lanes[at % map.lanes.length];
      const error = Math.abs(this.value(0, cell, component) - this.value(1, cell, component));
      this.errors[cell] = Math.max(this.errors[cell], Number.isNaN(error) ? Infinity : error);
    });
  }

  /** @type {(side: number, cell: number, component: Component) => bigint} */
  bits(side, cell, component) {
    const at = cell * this.map.cellSize + component.offset;
    let bits = 0n;
    for (let byte = component.size; byte-- > 0;) bits = (bits << 8n) | BigInt(this.values[side].getUint8(at + byte));
    return bits;
  }

  /** @type {(side: number, cell: number, component: Component) => number} */
  value(side, cell, component) {
    const at = cell * this.map.cellSize + component.offset;
    const data = this.values[side];
    const signed = component.kind === "signed";
    if (component.kind === "float") {
      if (component.size === 2) return halfValue(data.getUint16(at, true));
      return component.size === 4 ? data.getFloat32(at, true) : data.getFloat64(at, true);
    }
    if (component.size === 1) return signed ? data.getInt8(at) : data.getUint8(at);
    if (component.size === 2) return signed ? data.getInt16(at, true) : data.getUint16(at, true);
    if (component.size === 4) return signed ? data.getInt32(at, true) : data.getUint32(at, true);
    return Number(signed ? data.getBigInt64(at, true) : data.getBigUint64(at, true));
  }

  /**
   * An integer as it is, and a float as its rank among all floats, so that a difference is in ULP.
   * @type {(side: number, cell: number, component: Component) => bigint}
   */
  rank(side, cell, component) {
    const bits = this.bits(side, cell, component);
    if (component.kind !== "float") return component.kind === "signed" ? BigInt.asIntN(8 * component.size, bits) : bits;
    const magnitude = BigInt.asUintN(8 * component.size - 1, bits);
    return magnitude === bits ? magnitude : -magnitude;
  }

  /**
   * With as many digits as tell it from its neighbours.
   * @type {(side: number, cell: number, component: Component) => string}
   */
  text(side, cell, component) {
    if (component.kind !== "float") return String(this.rank(side, cell, component));
    const value = this.value(side, cell, component);
    if (Object.is(value, -0)) return "-0";
    for (let digits = 1; component.size < 8 && digits <= 9; digits++) {
      const short = Number(value.toPrecision(digits));
      if (Math.fround(short) === value) return String(short);
    }
    return String(value);
  }

  /** @type {(cell: number, component: Component) => string} */
  errorText(cell, component) {
    const steps = this.rank(1, cell, component) - this.rank(0, cell, component);
    if (component.kind !== "float") return `${steps > 0n ? "+" : ""}${steps}`;
    const error = this.value(1, cell, component) - this.value(0, cell, component);
    if (!Number.isFinite(error)) return "not finite";
    const ulp = steps < 0n ? -steps : steps;
    return `${error > 0 ? "+" : ""}${Number(error.toPrecision(3))}${ulp < 1000000n ? ` (${ulp} ULP)` : ""}`;
  }

  /**
   * Where the element that a cell holds lies in the whole map.
   * @param {number} cell
   */
  place(cell) {
    const {x, y, columns, stepX, stepY} = this.view;
    const chosen = this.chosen[cell] ?? 0;
    return [
      x + (cell % columns) * stepX + (chosen % stepX),
      y + Math.floor(cell / columns) * stepY + Math.floor(chosen / stepX)
    ];
  }
}

/**
 * The element's name, the work-item that it seems to be of, and a table of its components.
 * @param {Cells} cells
 * @param {number} cell
 * @returns {{name: string, workItem: string, rows: {state: number, texts: string[]}[]}}
 */
function describeCell(cells, cell) {
  const {map} = cells;
  const [x, y] = cells.place(cell);
  const point = map.sliceRows ? [x, y % map.sliceRows, Math.floor(y / map.sliceRows)] : [x, y];
  const tuple = (/** @type {number[]} */ numbers) =>
      (numbers.length > 1 ? `(${numbers.join(", ")})` : String(numbers[0]));
  const index = y * map.width + x;
  const name = map.isImage ? `pixel ${tuple(point)}` : `element [${map.origin + index}]`;

  const item = (map.followsLaunch ? [Math.floor(x / map.perItem), ...point.slice(1), 0] : [
                 index, 0, 0
               ]).slice(0, map.dimensions);
  const inLaunch = item.map((id, axis) => id - map.offset[axis]);
  let workItem = map.perItem > 0 && inLaunch.every((id) => id >= 0) ? `at work-item ${tuple(item)}` : "";
  if (workItem && map.local[0] > 0) {
    workItem += `: group ${tuple(inLaunch.map((id, axis) => Math.floor(id / map.local[axis])))}`;
    workItem += `, local ${tuple(inLaunch.map((id, axis) => id % map.local[axis]))}`;
  }

  const rows = map.lanes.map((component, number) => {
    const state = cells.states[cell * map.lanes.length + number];
    if (state === State.absent) return {state, texts: [component.name, "", "", "not compared"]};
    const hex = (/** @type {number} */ side) =>
        `0x${cells.bits(side, cell, component).toString(16).padStart(2 * component.size, "0")}`;
    const value = (/** @type {number} */ side) =>
        cells.text(side, cell, component) + (component.size > 1 ? `\n${hex(side)}` : "");
    const words = ["", "never written", "equal", "depends on a gap in the trace"];
    const verdict = words[state] ?? cells.errorText(cell, component) + (state === State.close ? ", close" : "");
    return {state, texts: [component.name, value(0), value(1), verdict]};
  });
  return {name, workItem, rows};
}
