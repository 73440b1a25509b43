/** Collects the clicks and keys that are made on the stage, each with the time that the browser gave it. */

import { endsDoublePress, SAME_PLACE_PX } from "./view.js";

/**
 * One thing that the participant did.
 * @typedef {object} StageEvent
 * @property {"click" | "drag" | "key" | "away"} kind A drag is a move with the button down. "away" is for leaving
 *   the window or full screen.
 * @property {number} time by the clock of `performance.now`
 * @property {boolean} trusted false if a script made it
 * @property {number} x where the pointer was, in device pixels
 * @property {number} y
 * @property {boolean} aimed whether the pointer has been somewhere else since the click before
 * @property {number} sinceClickMs the time from the click before to this one
 * @property {string[]} names the names of a key, with the likeliest first
 */

/** @type {Record<string, string>} */
const KEY_NAMES = { " ": "space", ArrowLeft: "left", ArrowRight: "right", ArrowUp: "up", ArrowDown: "down" };
const MAIN_BUTTON = 0;

/** The events of the stage, in the order in which they came. */
export class Input {
  /** @type {StageEvent[]} */
  #events = [];
  #lastClick = { x: -Infinity, y: -Infinity, time: -Infinity };
  #moved = true;

  /** @param {HTMLElement} stage */
  constructor(stage) {
    this.stage = stage;
    addEventListener("pointermove", (event) => this.#onMove(event));
    addEventListener("pointerdown", (event) => this.#onPress(event));
    addEventListener("keydown", (event) => this.#onKey(event));
    addEventListener("blur", (event) => this.#add("away", event));
    document.addEventListener("visibilitychange", (event) => this.#add("away", event));
    stage.addEventListener("contextmenu", (event) => event.preventDefault());
  }

  /** Take the oldest event, if there is one. */
  take() {
    return this.#events.shift();
  }

  clear() {
    this.#events = [];
  }

  /** @param {PointerEvent} event */
  #onMove(event) {
    this.#noteMove(event);
    if (event.buttons === 1) {
      this.#add("drag", event, position(event));
    }
  }

  /** @param {PointerEvent} event */
  #noteMove(event) {
    if (Math.hypot(event.clientX - this.#lastClick.x, event.clientY - this.#lastClick.y) > SAME_PLACE_PX) {
      this.#moved = true;
    }
  }

  /** @param {PointerEvent} event */
  #onPress(event) {
    if (event.button !== MAIN_BUTTON) {
      return;
    }
    this.#noteMove(event);
    const sinceClickMs = event.timeStamp - this.#lastClick.time;
    const aimed = event.pointerType === "touch" ? !endsDoublePress(event, this.#lastClick) : this.#moved;
    this.#add("click", event, { ...position(event), aimed, sinceClickMs });
    this.#lastClick = { x: event.clientX, y: event.clientY, time: event.timeStamp };
    this.#moved = false;
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const isShortcut = event.metaKey || (event.ctrlKey && !event.altKey) || /^F\d/.test(event.key);
    if (this.stage.hidden || isShortcut) {
      return;
    }
    event.preventDefault(); // Otherwise Safari beeps, and Firefox may open its search bar.
    if (!event.repeat) {
      this.#add("key", event, { names: keyNames(event) });
    }
  }

  /**
   * @param {StageEvent["kind"]} kind
   * @param {Event} event
   * @param {Partial<StageEvent>} details
   */
  #add(kind, event, details = {}) {
    if (!this.stage.hidden) {
      const common = { kind, time: event.timeStamp, trusted: event.isTrusted };
      this.#events.push({ x: -1, y: -1, aimed: false, sinceClickMs: 0, names: [], ...common, ...details });
    }
  }
}

/** @param {PointerEvent} event */
function position(event) {
  return { x: event.clientX * devicePixelRatio, y: event.clientY * devicePixelRatio };
}

/**
 * Name a key as the lab's window does. It goes by the character that it types. On a layout without Latin letters
 * it also goes by the letter that a US keyboard has in its place, and the top row always gives digits.
 * @param {{key: string, code: string}} event
 */
export function keyNames({ key, code }) {
  const names = [KEY_NAMES[key] ?? key.toLowerCase()];
  const typesLatin = /^[ -\u024f]$/.test(key);
  if (code.startsWith("Digit") || (code.startsWith("Key") && !typesLatin)) {
    names.push(code.slice(-1).toLowerCase());
  }
  return names;
}
