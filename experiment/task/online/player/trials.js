/** Shows the screens of trials and times them, as window_responder.py does in the lab. */

import { holds } from "./drawing.js";
import { marked } from "./pages.js";
import { RatingInput } from "./rating.js";
import { Interrupted } from "./stage.js";
import { advise } from "./view.js";

/** @import { StageEvent } from "./input.js" */
/** @import { Stage } from "./stage.js" */
/** @import { Layer, Reply, Script, TrialAnswer, TrialResponse, TrialStep, Words } from "./types.js" */

/**
 * @typedef {object} Timing
 * @property {number} gapMs
 * @property {number} fixationMs
 * @property {number} limitMs
 * @property {boolean} isWatched
 */

/** @type {Timing} */
const CONFIDENCE_TIMING = { gapMs: 0, fixationMs: 0, limitMs: Infinity, isWatched: false };

/** The trials of one sitting. A screen that is interrupted is shown again from its start. */
export class Trials {
  #began = performance.now();
  #paused = false;
  #trusted = true;

  /**
   * @param {Script} script
   * @param {Stage} stage
   * @param {object} helpers
   * @param {() => Promise<void>} helpers.pause returns once the participant is back in full screen
   * @param {() => number} helpers.calendar gives the milliseconds since 1970
   * @param {Words} helpers.aimAdvice what to say about a click that was not aimed
   */
  constructor(script, stage, helpers) {
    this.script = script;
    this.stage = stage;
    this.helpers = helpers;
  }

  /**
   * Wait until the participant is ready for a trial.
   * @param {number} layer
   */
  async ready(layer) {
    await this.#untilUninterrupted(async () => {
      await this.stage.show([this.script.layers[layer]]);
      await this.#waitToGoOn(Infinity);
    });
    this.#paused = false;
  }

  /**
   * Run a trial as far as its answer and any rating of confidence.
   * @param {TrialStep} step
   * @returns {Promise<TrialAnswer>}
   */
  async answer(step) {
    const form = this.script.forms[step.form];
    this.#trusted = true;
    const response = await this.#respond(step, form.layer, {
      gapMs: step.gap_ms,
      fixationMs: form.fixation_ms,
      limitMs: form.limit_ms || Infinity,
      isWatched: form.asks === "nothing",
    });
    let confidence = null;
    if (response.box !== null && form.confidence.length > 0) {
      confidence = await this.#respond(step, form.confidence[response.box], CONFIDENCE_TIMING);
    }
    return marked({ response, confidence }, this.#trusted);
  }

  /**
   * Show what follows an answer. Give the time at which it first appeared, in seconds from the start of the sitting.
   * @param {TrialStep} step
   * @param {Reply} reply
   */
  async tell(step, reply) {
    const { layers } = this.script;
    let firstOnset = Infinity;
    await this.#untilUninterrupted(async () => {
      const onset = await this.stage.show([layers[step.cues], layers[reply.layer]]);
      firstOnset = Math.min(firstOnset, onset);
      const until = onset + reply.ms;
      await (reply.can_leave ? this.#waitToGoOn(until) : this.stage.wait(until));
    });
    return this.#seconds(firstOnset);
  }

  /**
   * @param {TrialStep} step
   * @param {number} layer
   * @param {Timing} timing
   * @returns {Promise<TrialResponse>}
   */
  #respond(step, layer, timing) {
    const { layers, forms } = this.script;
    const cues = layers[step.cues];
    const screen = layers[layer];
    return this.#untilUninterrupted(async () => {
      const gapBegan = await this.#showFor([], timing.gapMs);
      const fixation = await this.#showFor([layers[forms[step.form].cross]], timing.fixationMs);
      const onset = await this.stage.show([cues, screen]);
      const calendarTime = this.helpers.calendar() - (performance.now() - onset);
      let choice = null;
      if (timing.isWatched) {
        await this.stage.wait(onset + timing.limitMs);
      } else {
        choice = await this.#waitForChoice(cues, screen, onset + timing.limitMs);
      }
      const paused = this.#paused;
      this.#paused = false;
      return {
        box: choice ? choice.box : null,
        rt_ms: choice ? rounded(choice.time - onset, 1) : null,
        onset_s: this.#seconds(onset),
        onset_utc: new Date(calendarTime).toISOString(),
        gap_ms: gapBegan === null ? 0 : rounded((fixation ?? onset) - gapBegan, 1),
        paused,
        fixation_s: fixation === null ? null : this.#seconds(fixation),
        response_s: choice ? this.#seconds(choice.time) : null,
        cue_rects: (cues.cues ?? []).map((rect) => this.stage.drawing.onCanvas(rect)),
      };
    });
  }

  /**
   * Show something that takes no response, and give its onset. If it has no time, it is left out.
   * @param {Layer[]} layers
   * @param {number} ms
   */
  async #showFor(layers, ms) {
    if (ms === 0) {
      return null;
    }
    const onset = await this.stage.show(layers);
    await this.stage.wait(onset + ms);
    return onset;
  }

  /**
   * Give the box or the point of a scale that is chosen, and when, or null if the time runs out.
   * @param {Layer} cues
   * @param {Layer} screen
   * @param {number} limit
   */
  async #waitForChoice(cues, screen, limit) {
    const rating = screen.rating ? new RatingInput(screen, this.script) : null;
    for (;;) {
      const event = await this.stage.nextBy(limit);
      if (!event) {
        return null;
      }
      const box = rating ? rating.take(event) : this.#boxChosen(screen, event);
      if (box !== null) {
        this.#trusted &&= event.trusted;
        return { box, time: event.time };
      }
      if (rating) {
        this.stage.draw([cues, rating.layer()]);
      }
    }
  }

  /**
   * @param {Layer} screen
   * @param {StageEvent} event
   */
  #boxChosen({ keys, buttons = [] }, event) {
    if (keys) {
      const name = event.names.find((name) => keys.includes(name));
      return name === undefined ? null : keys.indexOf(name);
    }
    const box = event.kind === "click" ? buttons.findIndex((button) => holds(button, event)) : -1;
    if (box === -1) {
      return null;
    }
    if (!event.aimed) {
      // The lab moves the pointer off the boxes. A browser cannot, so it has to say why this click did nothing.
      advise(this.helpers.aimAdvice);
      return null;
    }
    return box;
  }

  /**
   * Wait for the space bar, or with the mouse for a click that is not the second half of a double click.
   * @param {number} until
   */
  async #waitToGoOn(until) {
    const { by_keys, double_click_ms } = this.script;
    for (let event = await this.stage.next(until); event; event = await this.stage.next(until)) {
      const isNewClick = event.kind === "click" && (event.aimed || event.sinceClickMs >= double_click_ms);
      if (by_keys ? event.names.includes("space") : isNewClick) {
        return;
      }
    }
  }

  /**
   * @template Result
   * @param {() => Promise<Result>} showScreen
   * @returns {Promise<Result>}
   */
  async #untilUninterrupted(showScreen) {
    for (;;) {
      const hadBegun = this.stage.isOpen;
      let wasShown = false;
      try {
        await this.stage.open();
        wasShown = true;
        return await showScreen();
      } catch (error) {
        if (!(error instanceof Interrupted)) {
          throw error;
        }
        // Leaving full screen while reading a page interrupts no trial.
        this.#paused ||= hadBegun || wasShown;
        await this.helpers.pause();
      }
    }
  }

  /**
   * Give a time as the seconds from the start of the sitting.
   * @param {number} time
   */
  #seconds(time) {
    return rounded((time - this.#began) / 1000, 4);
  }
}

/**
 * @param {number} value
 * @param {number} decimals
 */
function rounded(value, decimals) {
  return Number(value.toFixed(decimals));
}
