/** The stage in full screen: it shows layers on a frame, and waits for what the participant does. */

import { Drawing } from "./drawing.js";
import { byId } from "./elements.js";
import { Frames } from "./frames.js";
import { Input } from "./input.js";
import { advise, showStage } from "./view.js";

/** @import { Display } from "./display.js" */
/** @import { StageEvent } from "./input.js" */
/** @import { Layer, Manifest, ScreenFacts } from "./types.js" */

/** The participant has left the window or full screen, or the screen has changed. */
export class Interrupted extends Error {}

/** The canvas that trials are shown on. Each method that waits may throw `Interrupted`. */
export class Stage {
  #canvas = /** @type {HTMLCanvasElement} */ (byId("stage"));
  #frames = new Frames();
  #input = new Input(this.#canvas);
  /** @type {Drawing | undefined} */
  #drawing;
  #onset = -Infinity;

  /**
   * @param {Manifest["stage"]} size
   * @param {Display} display
   * @param {Map<string, HTMLImageElement>} images
   * @param {string} background
   */
  constructor(size, display, images, background) {
    this.size = size;
    this.display = display;
    this.images = images;
    this.background = background;
  }

  get drawing() {
    return /** @type {Drawing} */ (this.#drawing);
  }

  /** Whether the stage is up, and not a page. */
  get isOpen() {
    return !this.#canvas.hidden;
  }

  /** Take the place of any page. Whatever is drawn straight after this appears on the next frame. */
  async open() {
    if (!this.isOpen) {
      this.#check();
      const screen = /** @type {ScreenFacts} */ (this.display.measured);
      this.#canvas.width = screen.width;
      this.#canvas.height = screen.height;
      this.#canvas.style.width = `${screen.width / screen.ratio}px`;
      this.#canvas.style.height = `${screen.height / screen.ratio}px`;
      this.#drawing = new Drawing(this.#canvas, this.size, screen.px_per_mm / this.size.px_per_mm, this.images);
      this.draw([]);
      showStage();
      this.#input.clear();
      await this.#frames.next();
    }
  }

  /** @param {boolean} isShown */
  showPointer(isShown) {
    this.#canvas.style.cursor = isShown ? "default" : "none";
  }

  /**
   * Change what is on the stage, as part of the screen that is up.
   * @param {Layer[]} layers
   */
  draw(layers) {
    this.drawing.draw(layers, this.background);
  }

  /**
   * Show a new screen, and give the time of its onset.
   * @param {Layer[]} layers
   */
  async show(layers) {
    advise(null);
    this.draw(layers);
    const drawn = performance.now();
    // On a busy computer, the next frame can be dated before the drawing was done.
    this.#onset = Math.max(await this.#frames.next(), drawn);
    return this.#onset;
  }

  /**
   * Give the next click or key since the onset, or null once it is time to draw what should appear at `until`.
   * @param {number} until
   */
  next(until = Infinity) {
    return this.#nextUnless(() => this.#frames.isDue(until));
  }

  /**
   * Give the next click or key since the onset, or null if none was made by `limit`. It never gives up early.
   * @param {number} limit
   */
  async nextBy(limit) {
    const event = await this.#nextUnless(() => this.#frames.now >= limit);
    return event && event.time <= limit ? event : null;
  }

  /**
   * Ignore clicks and keys until it is time to draw what should appear at `until`.
   * @param {number} until
   */
  async wait(until) {
    while (await this.next(until)) {
      // The event is dropped.
    }
  }

  /**
   * @param {() => boolean} isOver
   * @returns {Promise<StageEvent | null>} with any pointer's place in the stage's pixels
   */
  async #nextUnless(isOver) {
    for (;;) {
      const event = this.#input.take();
      if (event?.kind === "away") {
        throw new Interrupted();
      }
      if (event) {
        if (event.time >= this.#onset) {
          return { ...event, ...this.drawing.onStage(event.x, event.y) };
        }
      } else {
        this.#check();
        if (isOver()) {
          return null;
        }
        await this.#frames.next();
      }
    }
  }

  #check() {
    if (!this.display.ready) {
      throw new Interrupted();
    }
  }
}
