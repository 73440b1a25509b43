/**
 * A participant's journal: everything that they have answered, kept in the browser until the host has it all.
 *
 * Each event has its `run`, its number `n`, and its `sitting`, which is the time at which that page load began.
 * A browser that crashes can lose the end of its storage, and then uses some numbers again. The later sitting is
 * the one that counts. journal_events.py has the fields of each kind of event.
 */

import { Board } from "./board.js";
import { lineOf, Outbox } from "./outbox.js";
import { retry } from "./retrying.js";

/** @import { BundleManifest, Ticket, Transport } from "./transport.js" */

/** @typedef {{run: string, n: number, sitting: number, kind: string} & Record<string, any>} JournalEvent */
/** @typedef {"completed" | "declined"} JournalExit */

/**
 * What local storage holds for one person.
 *
 * @typedef {object} SavedJournal
 * @property {number} format
 * @property {string} bundle
 * @property {Ticket | null} ticket
 * @property {number | null} place
 * @property {boolean} atRandom Whether the place was taken without the board.
 * @property {boolean} consented
 * @property {JournalEvent[]} events
 * @property {JournalExit | null} exit Once this is set, the rest is blank.
 */

const RECRUITMENT_ID = /^[A-Za-z0-9_-]{1,64}$/;
/** After a reload, the page that is closing may hold the lock for a moment. */
const LOCK_WAIT_MS = 2000;

/** Why someone cannot begin. */
export class Refusal extends Error {
  /** @param {"no_id" | "needs_storage" | "other_tab" | "full"} reason Its key in [online.text]. */
  constructor(reason) {
    super(reason);
    this.reason = reason;
  }
}

/**
 * Find this person's journal in the browser, or prepare a new one. Nothing is sent or claimed yet.
 *
 * If they belong on another bundle, its page is loaded, and the promise never resolves.
 *
 * @param {Transport} transport
 * @param {BundleManifest} manifest
 * @returns {Promise<Journal>}
 */
export async function openJournal(transport, manifest) {
  const id = transport.parameters.get(manifest.id_parameter)?.trim() ?? "";
  if (!RECRUITMENT_ID.test(id)) {
    throw new Refusal("no_id");
  }
  // A pilot begins afresh on each new bundle, so that a reload shows the researcher their edit.
  const scope = transport.pilot ? `pilot-${transport.latestBundle}` : manifest.study;
  const key = `ibre/${scope}/${id.toLowerCase()}`;
  await lockOutOtherTabs(key);
  const saved = readSaved(key);
  const home = saved?.bundle ?? transport.latestBundle;
  if (home === manifest.bundle || saved?.exit) {
    return new Journal(transport, manifest, id, key, saved ?? blankJournal(manifest));
  }
  if (transport.moveTo(home)) {
    return new Promise(() => {});
  }
  // Their run is on a bundle that this host does not have. It is left as it is, and they begin another.
  const otherKey = `${key}/${manifest.bundle}`;
  return new Journal(transport, manifest, id, otherKey, readSaved(otherKey) ?? blankJournal(manifest));
}

/**
 * @param {BundleManifest} manifest
 * @returns {SavedJournal}
 */
function blankJournal({ format, bundle }) {
  return { format, bundle, ticket: null, place: null, atRandom: false, consented: false, events: [], exit: null };
}

/**
 * Take a lock that lasts as long as this page.
 *
 * @param {string} key
 * @returns {Promise<void>}
 */
export function lockOutOtherTabs(key) {
  return new Promise((resolve, reject) => {
    if (!navigator.locks) {
      reject(new Refusal("needs_storage"));
      return;
    }
    const holdForever = () => {
      resolve();
      return new Promise(() => {});
    };
    navigator.locks.request(key, { signal: AbortSignal.timeout(LOCK_WAIT_MS) }, holdForever).catch((error) => {
      // A browser that blocks storage refuses locks too.
      reject(new Refusal(error.name === "SecurityError" ? "needs_storage" : "other_tab"));
    });
  });
}

/**
 * @param {string} key
 * @returns {SavedJournal | null}
 */
function readSaved(key) {
  try {
    localStorage.setItem("ibre/check", key);
    localStorage.removeItem("ibre/check");
    return JSON.parse(localStorage.getItem(key) ?? "null");
  } catch {
    throw new Refusal("needs_storage");
  }
}

export class Journal {
  #transport;
  #manifest;
  #key;
  #saved;
  #board;
  #outbox;
  #sitting = 0;
  #eventsPosted = 0;

  /**
   * @param {Transport} transport
   * @param {BundleManifest} manifest
   * @param {string} id The recruitment ID.
   * @param {string} key Where local storage keeps the journal.
   * @param {SavedJournal} saved
   */
  constructor(transport, manifest, id, key, saved) {
    this.id = id;
    this.#transport = transport;
    this.#manifest = manifest;
    this.#key = key;
    this.#saved = saved;
    this.#board = new Board(transport, manifest.places);
    this.#outbox = new Outbox((text) => transport.append(this.#ticket, text));
  }

  /** How the run ended, or null if it has not. */
  get exit() {
    return this.#saved.exit;
  }

  /** Whether they have agreed to take part, and can no longer go back to decline. */
  get consented() {
    return this.#saved.consented;
  }

  get events() {
    return this.#saved.events;
  }

  get place() {
    return this.#saved.place;
  }

  /** Whether the task should wait, because answers have gone unconfirmed for a minute. */
  get stalled() {
    return this.#outbox.stalled;
  }

  /**
   * Begin a run and claim its place, unless that was done in an earlier sitting.
   *
   * @returns {Promise<number>}
   */
  async takePlace() {
    const saved = this.#saved;
    if (saved.ticket === null) {
      const ticket = await retry(() => this.#transport.newTicket());
      if (ticket === "full") {
        throw new Refusal("full");
      }
      saved.ticket = ticket;
      this.#save(); // So a reload in the middle of a claim does not take a second place.
    }
    if (saved.place === null) {
      const claimed = this.#transport.pilot ? this.#pilotPlace() : await this.#board.claim(saved.ticket);
      if (claimed === "full") {
        throw new Refusal("full");
      }
      saved.place = claimed.place;
      saved.atRandom = claimed.atRandom;
      this.#save();
    }
    return saved.place;
  }

  /** @param {object} facts What the player knows about the screen and the browser. */
  beginSitting(facts) {
    const previous = this.events.at(-1)?.sitting ?? 0;
    this.#sitting = Math.max(this.#transport.now(), previous + 1);
    this.add("sitting", { ...this.#identity(), at_random: this.#saved.atRandom, ...facts });
  }

  /**
   * Add an event. It is in local storage when this returns, and is sent once there is consent.
   *
   * @param {string} kind
   * @param {object} fields
   */
  add(kind, fields) {
    this.events.push(this.#stamped(this.events.length, kind, fields));
    this.#save();
    this.#post();
    if (!this.#transport.pilot && this.place !== null) {
      this.#board.advance(this.#ticket, this.place);
    }
  }

  consent() {
    this.#saved.consented = true;
    this.#save();
    this.#post();
  }

  /** Wait until the host has confirmed everything that may be sent. */
  confirmed() {
    return this.#outbox.confirmed();
  }

  /**
   * End the run. Once the host has everything, the browser keeps only how it ended.
   *
   * @param {JournalExit} exit
   */
  async finish(exit) {
    if (exit === "declined") {
      this.#outbox.send([this.#refusalOfConsent()]);
    } else {
      this.consent();
    }
    await this.confirmed();
    if (!this.#transport.pilot && this.place !== null) {
      await this.#board.leave(this.#ticket, this.place, exit === "declined" ? "freed" : "finished");
    }
    this.#saved = { ...blankJournal(this.#manifest), exit };
    this.#save();
    await this.#transport.close().catch(() => {});
  }

  /** Give the journal as a file that `ibre collect` reads. */
  text() {
    const events = this.#saved.consented ? this.events : [this.#refusalOfConsent()];
    return events.map(lineOf).join("");
  }

  get #ticket() {
    if (this.#saved.ticket === null) {
      throw new Error("The run has not begun.");
    }
    return this.#saved.ticket;
  }

  /** A pilot holds no place on the board. Its link may name the script to try. */
  #pilotPlace() {
    const { places } = this.#manifest;
    const asked = Number(this.#transport.parameters.get("place"));
    const isPlace = Number.isInteger(asked) && asked >= 1 && asked <= places;
    return { place: isPlace ? asked : 1 + Math.floor(Math.random() * places), atRandom: false };
  }

  #identity() {
    const { format, bundle } = this.#manifest;
    return { format, bundle, place: this.place, id: this.id, pilot: this.#transport.pilot };
  }

  /** This one event is all that is sent for someone who does not consent. It replaces all earlier ones. */
  #refusalOfConsent() {
    return { ...this.#stamped(0, "declined", this.#identity()), sitting: this.#sitting + 1 };
  }

  /**
   * @param {number} n
   * @param {string} kind
   * @param {object} fields
   * @returns {JournalEvent}
   */
  #stamped(n, kind, fields) {
    return { run: this.#ticket.run, n, sitting: this.#sitting, kind, ...fields };
  }

  /** Each sitting posts from the first event, in case the host has lost any. */
  #post() {
    if (this.#saved.consented) {
      this.#outbox.send(this.events.slice(this.#eventsPosted));
      this.#eventsPosted = this.events.length;
    }
  }

  #save() {
    try {
      localStorage.setItem(this.#key, JSON.stringify(this.#saved));
    } catch {
      // Storage has filled up since the start. The events are still sent, and a reload repeats a few steps.
    }
  }
}
