/**
 * The transport for JATOS, through its own library, jatos.js. The journal is the result data, and the board is the
 * batch session.
 *
 * Each page load has a component result of its own. So a journal that is sent again at each sitting does not add up
 * towards JATOS's limit, which is 5 MB for each component result.
 */

import { lockOutOtherTabs } from "./journal.js";
import { retry } from "./retrying.js";
import { clockOffsetIn, TIMEOUT_MS } from "./server-transport.js";

/** @import { BoardEntry, BundleManifest, Transport } from "./transport.js" */

/**
 * The part of jatos.js that the player uses.
 *
 * @typedef {object} Jatos
 * @property {(callback: () => void) => void} onLoad
 * @property {(callback: () => void) => void} onBatchSession
 * @property {Record<string, string>} [urlQueryParameters] Missing if JATOS could not be reached.
 * @property {string} workerType
 * @property {string} studyResultId
 * @property {number} httpRetry
 * @property {number} httpTimeout
 * @property {boolean} batchSessionVersioning
 * @property {{show: boolean}} waitSendDataOverlayConfig
 * @property {(text: string) => PromiseLike<void>} appendResultData
 * @property {(successful: boolean) => PromiseLike<void>} endStudyWithoutRedirect
 * @property {BatchSession} batchSession
 */

/**
 * @typedef {object} BatchSession
 * @property {() => Record<string, BoardEntry>} getAll
 * @property {(path: string, entry: BoardEntry) => PromiseLike<void>} add
 * @property {(path: string) => PromiseLike<void>} remove
 */

const LOADING_PATIENCE_MS = 60_000;
/** Every answer is stored by then, so the exit does not wait long for JATOS to mark the run as finished. */
const CLOSING_PATIENCE_MS = 5000;
const NAME_BYTES = 16;
/** The worker type of a researcher who presses Run in JATOS. */
const RESEARCHER = "Jatos";

/**
 * @param {BundleManifest} manifest
 * @returns {Promise<Transport>}
 */
export async function connectToJatos(manifest) {
  // If a copy of this tab loaded jatos.js, JATOS would shut the first tab out, in the middle of its run.
  await lockOutOtherTabs(location.pathname);
  const [jatos, clockOffset] = await Promise.all([loadJatos(), readClockOffset()]);
  jatos.httpRetry = 0; // The outbox does the retrying, and never gives up.
  jatos.httpTimeout = TIMEOUT_MS;
  jatos.waitSendDataOverlayConfig = { show: false };

  const now = () => Math.round(Date.now() + clockOffset);
  const pilot = manifest.pilot || jatos.workerType === RESEARCHER;
  const parameters = new URLSearchParams(jatos.urlQueryParameters);
  if (pilot && !parameters.has(manifest.id_parameter)) {
    parameters.set(manifest.id_parameter, `pilot-${jatos.studyResultId}`);
  }
  return {
    parameters,
    pilot,
    latestBundle: manifest.bundle,
    moveTo: () => false,
    now,
    newTicket: async () => ({ run: randomName(), secret: randomName() }),
    async append(_, text) {
      await jatos.appendResultData(text);
      return "stored";
    },
    ...boardIn(jatos, now),
    // Never abortStudy, even for a refusal: that deletes the run's results.
    close: () => retry(async () => jatos.endStudyWithoutRedirect(true), CLOSING_PATIENCE_MS),
  };
}

/**
 * Keep the board in the batch session, of which jatos.js holds a copy that JATOS keeps up to date.
 *
 * Every participant can read it. An entry therefore stands under its ticket's `secret`, for which JATOS has no other
 * use, and not under its `run`. Someone who knew another's run could add lines to that journal.
 *
 * @param {Jatos} jatos
 * @param {() => number} now
 * @returns {Pick<Transport, "readBoard" | "claim" | "mark">}
 */
function boardIn(jatos, now) {
  const session = jatos.batchSession;
  let changes = 0;
  jatos.onBatchSession(() => {
    changes += 1;
  });
  return {
    async readBoard() {
      const entries = Object.values(session.getAll()).filter((entry) => Number.isFinite(entry?.seen));
      return { entries, version: changes };
    },
    async claim({ secret }, ranked, version) {
      const earlier = session.getAll()[secret];
      if (earlier) {
        return earlier.place; // An earlier claim was stored, and only its confirmation was lost.
      }
      if (version !== changes) {
        return "stale";
      }
      const [place] = ranked;
      jatos.batchSessionVersioning = true; // JATOS then refuses the claim if our copy is out of date.
      await session.add(`/${secret}`, { place, seen: now(), finished: false });
      return place;
    },
    async mark({ secret }, place, state) {
      jatos.batchSessionVersioning = false; // This changes only our own entry, whatever others have done.
      if (state !== "freed") {
        await session.add(`/${secret}`, { place, seen: now(), finished: state === "finished" });
      } else if (secret in session.getAll()) {
        await session.remove(`/${secret}`);
      }
    },
  };
}

/**
 * Load the copy of jatos.js that JATOS offers beside a study's files.
 *
 * @returns {Promise<Jatos>}
 */
function loadJatos() {
  return new Promise((resolve, reject) => {
    const fail = () => reject(new Error("JATOS did not start the study."));
    setTimeout(fail, LOADING_PATIENCE_MS); // jatos.js says nothing if one of its own parts cannot be fetched.
    const script = document.createElement("script");
    script.src = "jatos.js";
    script.onerror = fail;
    script.onload = () => {
      /** @type {Jatos} */
      const jatos = Reflect.get(window, "jatos");
      jatos.onLoad(() => (jatos.urlQueryParameters ? resolve(jatos) : fail()));
    };
    document.head.append(script);
  });
}

/** jatos.js does not tell the server's time, but every reply from JATOS does. */
async function readClockOffset() {
  const response = await retry(() => fetch("manifest.json", { cache: "no-store" }), LOADING_PATIENCE_MS);
  return clockOffsetIn(response) || 0;
}

function randomName() {
  const bytes = crypto.getRandomValues(new Uint8Array(NAME_BYTES));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
