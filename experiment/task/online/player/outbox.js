/** Getting a journal's events to the host, however often that fails. */

import { retry } from "./retrying.js";

const STALLED_AFTER_MS = 60_000;
/** A long journal goes in parts of about this size, which the server takes even when it is refusing larger ones. */
const BATCH_CHARACTERS = 24_000;

/**
 * Spell an event as one line of ASCII. The newline before it parts it from whatever a failed write left behind.
 *
 * @param {object} event
 * @returns {string}
 */
export function lineOf(event) {
  const halfCharacter = /\p{Surrogate}/gu;
  const json = JSON.stringify(event, (_, value) =>
    typeof value === "string" ? value.replace(halfCharacter, "\ufffd") : value,
  );
  const ascii = json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return `\n${ascii}\n`;
}

/** Keeps one append in flight, which starts at the first event that is not yet confirmed. */
export class Outbox {
  #append;
  /** @type {string[]} */
  #lines = [];
  #confirmedLines = 0;
  /** @type {Promise<void> | null} */
  #sending = null;
  #waitingSince = 0;

  /** @param {(text: string) => Promise<"stored" | "gap">} append */
  constructor(append) {
    this.#append = append;
  }

  /** Whether something has waited a minute for its confirmation. */
  get stalled() {
    return this.#sending !== null && performance.now() - this.#waitingSince >= STALLED_AFTER_MS;
  }

  /** @param {object[]} events */
  send(events) {
    for (const event of events) {
      this.#lines.push(lineOf(event));
    }
    if (this.#sending === null && events.length) {
      this.#waitingSince = performance.now();
      this.#sending = this.#sendUntilConfirmed();
    }
  }

  /** Wait until the host has confirmed every event. */
  async confirmed() {
    await this.#sending;
  }

  async #sendUntilConfirmed() {
    while (this.#confirmedLines < this.#lines.length) {
      await retry(() => this.#sendBatch());
      this.#waitingSince = performance.now();
    }
    this.#sending = null;
  }

  async #sendBatch() {
    let text = "";
    let end = this.#confirmedLines;
    while (end < this.#lines.length && text.length < BATCH_CHARACTERS) {
      text += this.#lines[end];
      end += 1;
    }
    if ((await this.#append(text)) === "gap") {
      this.#confirmedLines = 0;
      throw new Error("The host lacks earlier events.");
    }
    this.#confirmedLines = end;
  }
}
