/** Walks a script, as session.py walks a timeline. It shows nothing itself, and draws no random number. */

/** @import { EntryAnswer, EntryStep, Form, GateStep, Page, PageAnswer, Reply } from "./types.js" */
/** @import { Script, TrialAnswer, TrialStep } from "./types.js" */

/** Stands for a page's Back button, where a button's index is expected. */
export const BACK = -1;

/**
 * Whatever shows the screens and gives the answers.
 * @typedef {object} Responder
 * @property {(page: Page, hasBack: boolean) => Promise<PageAnswer>} read
 * @property {(step: EntryStep, earlier: string) => Promise<EntryAnswer>} enter gives "" for a skipped question, and
 *   null to go back
 * @property {(layer: number) => Promise<void>} ready
 * @property {(step: TrialStep) => Promise<TrialAnswer>} answer
 * @property {(step: TrialStep, reply: Reply) => Promise<number>} tell gives the time of its onset
 * @property {() => Promise<boolean>} waitIfStalled says whether it showed a page
 */

/**
 * What the walker needs of a journal.
 * @typedef {object} Keeper
 * @property {Record<string, any>[]} events
 * @property {(kind: string, fields: object) => void} add
 * @property {() => void} consent
 */

/** One participant's way through a script. It follows from their answers alone, so a journal leads back to it. */
class Position {
  /** Whether each trial so far was answered rightly. @type {boolean[]} */
  right = [];
  /** After a page, a trial has its ready screen and no rest is due. */
  afterPage = true;
  /** The latest answer to each typed question, by its step. @type {Map<number, string>} */
  typed = new Map();

  /** @param {Script} script */
  constructor(script) {
    this.script = script;
    this.index = script.start;
  }

  get step() {
    return this.script.steps[this.index];
  }

  /** Whether the step takes an answer, which the journal keeps. */
  get isAnswered() {
    return ["page", "entry", "trial"].includes(this.step.kind);
  }

  /**
   * Go to the next step.
   * @param {Record<string, any>} given the answer to this step, if it takes one
   */
  advance(given = {}) {
    const step = this.step;
    switch (step.kind) {
      case "page":
        this.index = given.answer === BACK ? /** @type {number} */ (step.back) : step.next[given.answer];
        this.afterPage = true;
        break;
      case "entry":
        if (given.answer !== null) {
          this.typed.set(this.index, given.answer);
        }
        this.index = given.answer === null ? /** @type {number} */ (step.back) : step.next;
        this.afterPage = true;
        break;
      case "trial":
        this.right.push(given.response.box === this.script.forms[step.form].right_box);
        this.index = step.next;
        this.afterPage = false;
        break;
      case "gate":
        this.index = isMet(step, this.right) ? step.met : step.next;
        break;
      case "note":
        if (step.forgets_answers) {
          this.typed.clear();
        }
        this.index = step.next;
        break;
      case "end":
        throw new Error("The journal goes on past the end of the script.");
      default:
        this.index = step.next;
    }
  }

  /**
   * Pass the steps that earlier sittings answered.
   * @param {Record<string, any>[]} events
   */
  catchUp(events) {
    for (const event of events.filter((event) => "step" in event)) {
      while (!this.isAnswered) {
        this.advance();
      }
      if (event.step !== this.index) {
        throw new Error(`The journal has step ${event.step} where the script has ${this.index}.`);
      }
      this.advance(event);
    }
    this.afterPage = true;
  }
}

/**
 * Go from the first step that the journal lacks to the end, and say which exit that is.
 * @param {Script} script
 * @param {Keeper} journal
 * @param {Responder} responder
 */
export async function walk(script, journal, responder) {
  const position = new Position(script);
  position.catchUp(journal.events);
  let hasConsent = false;
  let resumePage = position.right.length > 0 ? script.resume : null;
  /** A trial is saved before its feedback, so the feedback's onset goes with the next event. */
  let lastFeedback = {};

  /** @param {PageAnswer | EntryAnswer | TrialAnswer} given */
  const save = (given) => {
    journal.add(position.step.kind, { step: position.index, ...given, ...lastFeedback });
    lastFeedback = {};
    position.advance(given);
  };

  for (;;) {
    const step = position.step;
    if (step.kind === "end") {
      return step.exit;
    }
    if (!hasConsent && !script.may_decline.includes(position.index)) {
      journal.consent();
      hasConsent = true;
    }
    if (resumePage) {
      await responder.read(resumePage, false);
      resumePage = null;
    }
    switch (step.kind) {
      case "page":
        save(await responder.read(step.page, step.back !== null));
        break;
      case "entry":
        save(await responder.enter(step, position.typed.get(position.index) ?? ""));
        break;
      case "trial": {
        const form = script.forms[step.form];
        const waited = await responder.waitIfStalled();
        if ((position.afterPage || waited) && form.ready !== null) {
          await responder.ready(form.ready);
        }
        const given = await responder.answer(step);
        save(given); // before the feedback, so that a reload never repeats a trial whose answer was shown
        const reply = replyTo(form, given.response.box);
        if (reply && reply.ms > 0) {
          lastFeedback = { feedback_s: await responder.tell(step, reply) };
        }
        break;
      }
      case "rest":
        if (!position.afterPage && position.right.length % step.every === 0) {
          await responder.read(step.page, false);
          position.afterPage = true;
        }
        position.advance();
        break;
      default:
        position.advance();
    }
  }
}

/**
 * @param {Form} form
 * @param {number | null} box
 */
function replyTo(form, box) {
  if (box === null) {
    return form.timeout;
  }
  return form.replies[form.asks === "choice" ? box : 0];
}

/**
 * Say whether each of the latest blocks has as many right answers as it needs.
 * @param {GateStep} gate
 * @param {boolean[]} right
 */
function isMet({ size, needed }, right) {
  const latest = right.slice(-size * needed.length);
  return needed.every((least, block) => {
    const answers = latest.slice(block * size, (block + 1) * size);
    return answers.filter(Boolean).length >= least;
  });
}
