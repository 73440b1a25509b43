/**
 * Which place a newcomer takes. A place is one of the bundle's scripts, and so belongs to one condition.
 *
 * The board lists each run's place, when it last advanced, and whether it finished. A newcomer takes over the place
 * of someone who dropped out, so the conditions stay balanced among those who finish. The rule is here alone, for
 * every transport: a host only settles which of two simultaneous claims came first.
 */

import { retry } from "./retrying.js";

/** @import { BoardEntry, Ticket, Transport } from "./transport.js" */

/** Someone who has not advanced for this long is taken to have left. */
const SILENCE_MS = 10 * 60_000;
const UPDATE_EVERY_MS = 60_000;
/** The board is never a reason to keep a participant waiting for longer than this. */
const PATIENCE_MS = 20_000;

/**
 * Among the places with the fewest finishers, find those that are free and those that someone is working on.
 *
 * @param {BoardEntry[]} entries
 * @param {number} places
 * @param {number} now
 * @returns {{free: number[], busy: number[]}} The free ones lowest first, and the busy ones longest silent first.
 */
function neediestPlaces(entries, places, now) {
  const all = Array.from({ length: places }, (_, index) => ({
    place: index + 1,
    finishers: 0,
    silentMs: Number.POSITIVE_INFINITY,
  }));
  for (const entry of entries) {
    const tally = all[entry.place - 1];
    if (tally && entry.finished) {
      tally.finishers += 1;
    } else if (tally) {
      tally.silentMs = Math.min(tally.silentMs, now - entry.seen);
    }
  }
  const fewest = all.reduce((least, tally) => Math.min(least, tally.finishers), Number.POSITIVE_INFINITY);
  const neediest = all.filter((tally) => tally.finishers === fewest);
  const free = neediest.filter((tally) => tally.silentMs >= SILENCE_MS);
  const busy = neediest.filter((tally) => tally.silentMs < SILENCE_MS);
  busy.sort((first, second) => second.silentMs - first.silentMs);
  return { free: free.map((tally) => tally.place), busy: busy.map((tally) => tally.place) };
}

/**
 * List the places that a newcomer could take, the best first.
 *
 * @param {BoardEntry[]} entries
 * @param {number} places
 * @param {number} now
 * @returns {number[]}
 */
export function rankPlaces(entries, places, now) {
  const { free, busy } = neediestPlaces(entries, places, now);
  return [...free, ...busy];
}

/** One run's dealings with the board. */
export class Board {
  #transport;
  #places;
  #updated = Number.NEGATIVE_INFINITY;

  /**
   * @param {Transport} transport
   * @param {number} places
   */
  constructor(transport, places) {
    this.#transport = transport;
    this.#places = places;
  }

  /**
   * Claim the best place. If the board cannot be reached, take one at random, among those last known to be free.
   *
   * @param {Ticket} ticket
   * @returns {Promise<{place: number, atRandom: boolean} | "full">}
   */
  async claim(ticket) {
    const transport = this.#transport;
    /** @type {BoardEntry[]} */
    let entries = [];
    const attempt = async () => {
      const view = await transport.readBoard();
      entries = view.entries;
      const answer = await transport.claim(ticket, rankPlaces(entries, this.#places, transport.now()), view.version);
      if (answer === "stale") {
        throw new Error("Others claimed first.");
      }
      return answer;
    };
    try {
      const answer = await retry(attempt, PATIENCE_MS);
      this.#updated = transport.now();
      return answer === "full" ? answer : { place: answer, atRandom: false };
    } catch {
      const { free, busy } = neediestPlaces(entries, this.#places, transport.now());
      const choices = free.length ? free : busy;
      return { place: choices[Math.floor(Math.random() * choices.length)], atRandom: true };
    }
  }

  /**
   * Say that the run has advanced, unless that was said within the last minute.
   *
   * @param {Ticket} ticket
   * @param {number} place
   */
  advance(ticket, place) {
    const now = this.#transport.now();
    if (now - this.#updated >= UPDATE_EVERY_MS) {
      this.#updated = now;
      this.#transport.mark(ticket, place, "active").catch(() => {}); // The next update makes up for a lost one.
    }
  }

  /**
   * Say that the run has finished, or has given its place back.
   *
   * @param {Ticket} ticket
   * @param {number} place
   * @param {"finished" | "freed"} state
   */
  async leave(ticket, place, state) {
    // If this is lost, the run looks like a dropout, and at worst its place is filled twice.
    await retry(() => this.#transport.mark(ticket, place, state), PATIENCE_MS).catch(() => {});
  }
}
