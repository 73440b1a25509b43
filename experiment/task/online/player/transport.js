/**
 * How the player reaches whatever stores its journal and keeps the board.
 *
 * A transport tries each request once, and rejects if that fails. The journal and the board do the retrying.
 */

import { connectToJatos } from "./jatos-transport.js";
import { connectToServer } from "./server-transport.js";

/**
 * What a bundle says about itself.
 *
 * @typedef {object} BundleManifest
 * @property {number} format
 * @property {string} study The same in all of a study's bundles.
 * @property {string} bundle
 * @property {number} places They are numbered from 1.
 * @property {boolean} pilot
 * @property {string} id_parameter The part of the link that holds the recruitment ID.
 * @property {string} transport
 */

/**
 * The right to write one run.
 *
 * @typedef {object} Ticket
 * @property {string} run The run's name, which is 128 random bits as hex digits.
 * @property {string} secret Proves that the run is ours, to a host that asks.
 */

/**
 * One run on the board. A run that has given its place back is not listed.
 *
 * @typedef {object} BoardEntry
 * @property {number} place
 * @property {number} seen When the run last advanced, by the host's clock.
 * @property {boolean} finished
 */

/**
 * @typedef {object} BoardView
 * @property {BoardEntry[]} entries
 * @property {number} version Lets a claim say which state of the board it rests on.
 */

/** @typedef {"active" | "finished" | "freed"} PlaceState */

/**
 * @typedef {object} Transport
 * @property {URLSearchParams} parameters Those of the link.
 * @property {boolean} pilot Whether this run only tries the study out.
 * @property {string} latestBundle The bundle that a newcomer should begin on.
 * @property {(bundle: string) => boolean} moveTo Loads another bundle's page. False if this host cannot.
 * @property {() => number} now The host's clock, in whole milliseconds since 1970.
 * @property {() => Promise<Ticket | "full">} newTicket
 * @property {(ticket: Ticket, text: string) => Promise<"stored" | "gap">} append "gap" means that the host lacks
 *   earlier events.
 * @property {() => Promise<BoardView>} readBoard
 * @property {(ticket: Ticket, ranked: number[], version: number) => Promise<number | "stale" | "full">} claim Takes
 *   the first of the ranked places that nobody has claimed since `version`. A host that cannot tell which were
 *   claimed may answer "stale" after any change.
 * @property {(ticket: Ticket, place: number, state: PlaceState) => Promise<void>} mark Sets the run's entry.
 * @property {() => Promise<void>} close Tells the host that the run is over.
 */

/**
 * Connect to the host that this bundle was published for.
 *
 * @param {BundleManifest} manifest
 * @returns {Promise<Transport>}
 */
export function connect(manifest) {
  if (manifest.transport === "jatos") {
    return connectToJatos(manifest);
  }
  return connectToServer(new URL(location.href));
}
