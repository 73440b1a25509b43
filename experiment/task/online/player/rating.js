/**
 * Turns clicks, drags and keys into a rating that must be confirmed: on a slider, or on points that have no keys.
 * rating_input.py does the same in the lab.
 */

import { holds } from "./drawing.js";

/** @import { StageEvent } from "./input.js" */
/** @import { Layer, Mark, RatingPlan, Rect, Script } from "./types.js" */

/** @type {Record<string, number>} */
const ARROW_STEPS = { left: -1, down: -1, right: 1, up: 1 };
const DECIMAL_MARKS = [".", ",", "\u066b"]; // The last is Arabic.
const LONGEST_TYPED = 7;
const NUMBER = /^-?(?=\.?\d)\d{0,4}(\.\d*)?$/;

/** What a participant has done so far on a scale. There is no rating until they point at one or type one. */
export class RatingInput {
  /** The number under the scale. If it was typed, it may be unfinished or off the scale. */
  #shown = "";
  #isTyping = false;
  #isDragging = false;
  #isRefused = false;

  /**
   * @param {Layer} screen
   * @param {Script} script
   */
  constructor(screen, script) {
    this.marks = screen.marks;
    this.plan = /** @type {RatingPlan} */ (screen.rating);
    this.buttons = /** @type {Rect[]} */ (screen.buttons);
    this.colours = script.colours;
    this.takesMouse = !script.by_keys;
    this.pointsPerUnit = 10 ** this.plan.decimals;
    this.lastPoint = (this.plan.high - this.plan.low) * this.pointsPerUnit;
  }

  /** The index of the scale's point that is shown, or null if the scale has no such point. Nothing is rounded. */
  get point() {
    const { low, high, decimals } = this.plan;
    const [, decimalPlaces = ""] = this.#shown.split(".");
    if (!NUMBER.test(this.#shown) || decimalPlaces.length > decimals) {
      return null;
    }
    const number = Number.parseFloat(this.#shown);
    return low <= number && number <= high ? Math.round((number - low) * this.pointsPerUnit) : null;
  }

  /**
   * Apply an event. Give the point if the event confirms it, and otherwise null.
   * @param {StageEvent} event
   */
  take(event) {
    const isButton = this.takesMouse && event.aimed && holds(this.buttons[0], event);
    const confirms = isButton || event.names.includes("enter");
    if (confirms && this.point !== null) {
      return this.point;
    }
    this.#isRefused = confirms && this.#shown !== "";
    if (confirms) {
      this.#isTyping = false; // so the next digit begins another number
    } else if (event.kind === "key") {
      this.#takeKey(event.names);
    } else if (this.takesMouse) {
      this.#takeMouse(event);
    }
    return null;
  }

  /**
   * Make the screen as it now stands. A rating gets a slider's handle and solid button, or a shaded point.
   * @returns {Layer}
   */
  layer() {
    const { plan, point, colours } = this;
    /** @type {Mark} */
    const number = { kind: "number", rect: plan.readout, colour: colours.ink, size: plan.text_px, text: this.#shown };
    if (point === null) {
      return { marks: [...(this.#isRefused ? plan.refused : this.marks), number] };
    }
    if (!plan.slider) {
      return { marks: [...this.#shaded(this.buttons[point], colours.chosen_box), number] };
    }
    const [, , lineWidth] = plan.slider.line;
    const [left, top, width, height] = plan.slider.handle;
    const shift = (lineWidth * point) / this.lastPoint;
    /** @type {Mark} */
    const handle = { kind: "fill", rect: [left + shift, top, width, height], colour: colours.ink };
    return { marks: [...this.#shaded(this.buttons[0], colours.box), number, handle] };
  }

  /**
   * Give the screen's marks, with another colour inside one button.
   * @param {Rect} button
   * @param {string} inside
   */
  #shaded(button, inside) {
    return this.marks.map((mark) => {
      const isButton = mark.kind === "frame" && mark.rect.every((side, index) => side === button[index]);
      return isButton ? { ...mark, inside } : mark;
    });
  }

  /** @param {StageEvent} event */
  #takeMouse(event) {
    const { slider } = this.plan;
    if (slider && event.kind === "click") {
      const isMeant = event.aimed || this.point !== null; // a small correction is near the last click
      this.#isDragging = isMeant && holds(slider.area, event);
    }
    if (slider && this.#isDragging) {
      const [left, , width] = slider.line;
      this.#moveTo(Math.round(((event.x - left) / width) * this.lastPoint));
    }
  }

  /** @param {string[]} names */
  #takeKey(names) {
    const [name] = names;
    const typed = this.#isTyping ? this.#shown : "";
    const digit = names.find((name) => /^\d$/.test(name));
    // On a French keyboard, the key that types a minus sign is also 6.
    if (name === "-" && typed === "" && (this.plan.low < 0 || !digit)) {
      this.#type("-");
    } else if (digit) {
      this.#type(typed + digit);
    } else if (DECIMAL_MARKS.includes(name) && !typed.includes(".")) {
      this.#type(`${typed}.`);
    } else if (name === "backspace") {
      this.#type(this.#shown.slice(0, -1));
    } else if (name in ARROW_STEPS && this.point !== null) {
      this.#moveTo(this.point + ARROW_STEPS[name]);
    }
  }

  /** @param {string} typed */
  #type(typed) {
    this.#shown = typed.slice(0, LONGEST_TYPED);
    this.#isTyping = true;
  }

  /** @param {number} point */
  #moveTo(point) {
    const onScale = Math.min(Math.max(point, 0), this.lastPoint);
    this.#shown = (this.plan.low + onScale / this.pointsPerUnit).toFixed(this.plan.decimals);
    this.#isTyping = false;
  }
}
