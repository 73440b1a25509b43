/** Checks that a participant's device will do, and keeps the study in full screen at a known scale. */

import { measureScreen } from "./card.js";
import { notify } from "./view.js";

/** @import { Exits } from "./exits.js" */
/** @import { Manifest, ScreenFacts, Words } from "./types.js" */

/** Some systems slide into full screen. The window has its final size once it has been still for this long. */
const SETTLED_AFTER_MS = 300;
/** A window's size in device pixels is worked out from whole CSS pixels, and so can be out by this many. */
const ROUNDING_PX = 3;

/** The participant's screen. */
export class Display {
  /**
   * @param {Manifest} manifest
   * @param {Exits} exits
   * @param {ScreenFacts | null} earlier the screen of the last sitting, whose scale holds if nothing has changed
   */
  constructor(manifest, exits, earlier) {
    this.manifest = manifest;
    this.exits = exits;
    this.measured = earlier;
  }

  /** Whether trials can be shown now: in front, in full screen, and on the screen that was measured. */
  get ready() {
    const inFront = !document.hidden && document.hasFocus();
    return inFront && document.fullscreenElement !== null && this.#unchanged();
  }

  /**
   * Show a message whose button leads to full screen, and measure the screen if it is new. Someone whose device
   * will not do is told so, and gets no further.
   * @param {Words} message
   * @returns {Promise<ScreenFacts>}
   */
  async prepare(message) {
    for (;;) {
      const problem = this.#deviceProblem() ?? (await this.#enterFullScreen(message)) ?? (await this.#measure());
      if (problem) {
        await this.exits.refuse(problem);
      } else if (this.measured) {
        return this.measured;
      }
    }
  }

  #deviceProblem() {
    if (!matchMedia("(any-pointer: fine)").matches) {
      return this.manifest.text.needs_computer;
    }
    return document.fullscreenEnabled ? null : this.manifest.text.needs_full_screen;
  }

  /** @param {Words} message */
  async #enterFullScreen(message) {
    await notify(message, this.manifest.text.full_screen);
    try {
      await document.documentElement.requestFullscreen({ navigationUI: "hide" });
    } catch {
      return this.manifest.text.needs_full_screen;
    }
    await windowSettled();
    return null;
  }

  /** Set `measured`, or give the reason why not. It does neither if the window changed in the meantime. */
  async #measure() {
    if (this.#unchanged()) {
      return null;
    }
    this.measured = null;
    const { stage, card, text } = this.manifest;
    const size = windowSize();
    const largestScale = Math.min(size.width / stage.width, size.height / stage.height) * stage.px_per_mm;
    let scale = largestScale;
    if (card) {
      const matched = await measureScreen(card, text);
      if (matched === null) {
        return text.needs_card;
      }
      scale = matched;
    }
    if (!sameSize(size, windowSize())) {
      return null;
    }
    const stageInCssPx = ((stage.width / stage.px_per_mm) * scale) / size.ratio;
    const fits = card ? scale <= largestScale : stageInCssPx >= stage.narrowest_css_px;
    if (!fits) {
      return text.too_small;
    }
    this.measured = { ...size, px_per_mm: scale, matched: card !== null };
    return null;
  }

  #unchanged() {
    return this.measured !== null && sameSize(this.measured, windowSize());
  }
}

/** Name the browser's family. Nothing more exact is stored, since that could help to identify someone. */
export function browserFamily() {
  // Each of these also names the ones after it.
  const families = /** @type {const} */ ([
    ["Firefox/", "firefox"],
    ["Chrome/", "chromium"],
    ["Safari/", "safari"],
  ]);
  return families.find(([mark]) => navigator.userAgent.includes(mark))?.[1] ?? "other";
}

function windowSize() {
  const ratio = devicePixelRatio;
  return { width: Math.round(innerWidth * ratio), height: Math.round(innerHeight * ratio), ratio };
}

/**
 * Safari's pixel ratio ignores zooming, but the window's size does not.
 * @param {ReturnType<typeof windowSize>} first
 * @param {ReturnType<typeof windowSize>} second
 */
function sameSize(first, second) {
  const difference = Math.max(Math.abs(first.width - second.width), Math.abs(first.height - second.height));
  return first.ratio === second.ratio && difference <= ROUNDING_PX;
}

async function windowSettled() {
  let before;
  do {
    before = windowSize();
    await new Promise((resolve) => setTimeout(resolve, SETTLED_AFTER_MS));
  } while (!sameSize(before, windowSize()));
}
