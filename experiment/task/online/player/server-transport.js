/** The transport for `ibre serve`. The other end is serving/routes.py. */

import { retry } from "./retrying.js";

/** @import { Ticket, Transport } from "./transport.js" */

export const TIMEOUT_MS = 15_000;
/** The Date header drops the fraction of a second, so on average it is this far behind. */
const DATE_HEADER_LAG_MS = 500;
/** The host's clock is read again only when ours has come to differ by more than the header can explain. */
const CLOCK_TOLERANCE_MS = 5000;
const CONFLICT = 409;

/**
 * Find how far the host's clock is ahead of ours, in milliseconds. This is NaN if the reply has no date.
 *
 * @param {Response} response
 */
export function clockOffsetIn(response) {
  return Date.parse(response.headers.get("Date") ?? "") + DATE_HEADER_LAG_MS - Date.now();
}

/**
 * @param {URL} page The address of the bundle's page, with the link's parameters.
 * @returns {Promise<Transport>}
 */
export async function connectToServer(page) {
  /** @type {number | undefined} */
  let clockOffset;

  /** @param {Response} response */
  function setClock(response) {
    const offset = clockOffsetIn(response);
    const hasDrifted = clockOffset === undefined || Math.abs(offset - clockOffset) > CLOCK_TOLERANCE_MS;
    if (Number.isFinite(offset) && hasDrifted) {
      clockOffset = offset;
    }
  }

  /**
   * Make one request. The `outcome` of the reply is the server's own word, which a proxy's error page does not have.
   *
   * @param {string} route
   * @param {string} [body] With a body, the request is a POST.
   * @param {Ticket} [ticket]
   */
  async function ask(route, body, ticket) {
    const response = await fetch(new URL(`api/${route}`, page), {
      method: body === undefined ? "GET" : "POST",
      // Not Authorization, which a proxy may need for a password of its own.
      headers: ticket ? { "Ibre-Secret": ticket.secret } : {},
      body,
      cache: "no-store",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const reply = await response.json();
    if (typeof reply.outcome !== "string" || !(response.ok || response.status === CONFLICT)) {
      throw new Error(`The server answered ${response.status}: ${reply.error}`);
    }
    setClock(response);
    return reply;
  }

  const study = await retry(() => ask("study"));
  return {
    parameters: page.searchParams,
    pilot: study.pilot,
    latestBundle: study.latest,
    moveTo(bundle) {
      if (!study.bundles.includes(bundle)) {
        return false;
      }
      location.replace(new URL(`../${bundle}/${page.search}`, page));
      return true;
    },
    now: () => Math.round(Date.now() + (clockOffset ?? 0)),
    async newTicket() {
      const reply = await ask("runs", "");
      return reply.outcome === "full" ? "full" : { run: reply.run, secret: reply.secret };
    },
    async append(ticket, text) {
      const reply = await ask(`runs/${ticket.run}/journal`, text, ticket);
      if (reply.outcome === "full") {
        throw new Error("The server has no room for this run.");
      }
      return reply.outcome;
    },
    readBoard: () => ask("board"),
    async claim(ticket, ranked, version) {
      const reply = await ask(`runs/${ticket.run}/claim`, JSON.stringify({ ranked, version }), ticket);
      return reply.place ?? reply.outcome;
    },
    async mark(ticket, place, state) {
      await ask(`runs/${ticket.run}/mark`, JSON.stringify({ place, state }), ticket);
    },
    async close() {},
  };
}
