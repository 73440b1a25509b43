/**
 * Simulated browsers, which use the player's own journal, transport and board. online_participants.py starts this.
 *
 * The job comes as one line of JSON, and its `task` names one of the functions at the end of this file.
 */

import { createInterface } from "node:readline";
import { Board, rankPlaces } from "../experiment/task/online/player/board.js";
import { openJournal } from "../experiment/task/online/player/journal.js";
import { connectToServer } from "../experiment/task/online/player/server-transport.js";

const MINUTE_MS = 60_000;
const GIVE_UP_MS = 10 * MINUTE_MS;
const realFetch = fetch;
const realTimeout = setTimeout;
const input = createInterface({ input: process.stdin })[Symbol.asyncIterator]();

const storage = new Map();
const define = (name, value) => Object.defineProperty(globalThis, name, { value, configurable: true });
define("localStorage", {
  getItem: (key) => storage.get(key) ?? null,
  setItem: (key, value) => storage.set(key, value),
  removeItem: (key) => storage.delete(key),
});
define("navigator", { locks: { request: (_key, _options, granted) => granted() } });

const sleep = (ms) => new Promise((resolve) => realTimeout(resolve, ms));
const never = () => new Promise(() => {});

/** Make a seeded source of numbers from 0 to 1. It is the Park-Miller generator, past its first few draws. */
function seeded(seed) {
  const modulus = 2 ** 31 - 1;
  let state = seed + 1;
  const next = () => {
    state = (state * 48_271) % modulus;
    return state / modulus;
  };
  Array.from({ length: 10 }, next);
  return next;
}

/** Load the study's page for one person. Once the tab is closed, it sends nothing more and hears nothing more. */
async function openTab(job, id, onStored = () => {}) {
  const transport = await connectToServer(new URL(`?${job.manifest.id_parameter}=${id}`, job.page));
  const tab = { isOpen: true };
  for (const name of ["newTicket", "append", "readBoard", "claim", "mark"]) {
    const request = transport[name];
    transport[name] = async (...details) => {
      const reply = await (tab.isOpen ? request(...details) : never());
      if (reply === "stored") {
        onStored(details[1]);
      }
      return tab.isOpen ? reply : never();
    };
  }
  tab.journal = await openJournal(transport, job.manifest);
  await tab.journal.takePlace();
  tab.journal.beginSitting(job.facts);
  tab.journal.consent();
  return tab;
}

function nextAnswer(job, journal) {
  const given = journal.events.filter((event) => event.kind !== "sitting").length;
  return job.answers[journal.place - 1][given];
}

/** Everyone opens the link at the same moment, and answers at the job's pace. Gives each answer's wait. */
async function crowd(job) {
  const waitsMs = [];
  const participate = async (person) => {
    const random = seeded(person);
    const addedAt = new Map();
    const onStored = (text) => {
      for (const [, n] of text.matchAll(/"n":(\d+)/g)) {
        if (addedAt.has(Number(n))) {
          waitsMs.push(performance.now() - addedAt.get(Number(n)));
          addedAt.delete(Number(n));
        }
      }
    };
    const { journal } = await openTab(job, `person-${person}`, onStored);
    const place = journal.place;
    for (let answer = nextAnswer(job, journal); answer; answer = nextAnswer(job, journal)) {
      await sleep(job.pace_ms * (0.5 + random()));
      addedAt.set(journal.events.length, performance.now());
      journal.add(answer.kind, answer);
    }
    await journal.finish("completed");
    return place;
  };
  const places = await Promise.all(Array.from({ length: job.people }, (_, person) => participate(person)));
  return { places, waits_ms: waitsMs };
}

/** People take part side by side, and each fault in the job strikes one of them before one of their answers. */
async function faults(job) {
  const random = seeded(job.seed);
  const lostRequests = new Map();
  const lostReplies = new Map();
  const struck = {};
  const useUp = (counts, run) => {
    const left = counts.get(run) ?? 0;
    counts.set(run, Math.max(left - 1, 0));
    return left > 0;
  };
  define("fetch", async (url, options) => {
    const run = url.pathname.split("/").at(-2);
    if (useUp(lostRequests, run)) {
      throw new Error("The connection is lost.");
    }
    const response = await realFetch(url, options);
    if (useUp(lostReplies, run)) {
      throw new Error("The confirmation is lost.");
    }
    return response;
  });
  // The waits between tries pass 20 times as fast. The board's longer patience is left as it is.
  define("setTimeout", (action, ms, ...rest) => realTimeout(action, ms < 10_000 ? ms / 20 : ms, ...rest));

  const shortest = Math.min(...job.answers.map((answers) => answers.length));
  const plan = job.faults.map((kind) => ({
    kind,
    person: Math.floor(random() * job.people),
    before: 1 + Math.floor(random() * (shortest - 1)),
  }));

  const participate = async (person) => {
    const id = `person-${person}`;
    const key = `ibre/${job.manifest.study}/${id}`;
    let tab = await openTab(job, id);
    const { place } = tab.journal;
    const { run } = tab.journal.events[0];
    let versions = [storage.get(key)];
    const reopen = async (afterMs, stored) => {
      tab.isOpen = false;
      storage.set(key, stored);
      await sleep(afterMs);
      tab = await openTab(job, id);
      versions = [stored, storage.get(key)];
    };
    const strike = {
      reload: () => reopen(0, storage.get(key)),
      "closed tab": () => reopen(50, storage.get(key)),
      "browser crash": () => reopen(0, versions.slice(-4)[0]), // Storage loses its last three changes.
      "lost connection": () => lostRequests.set(run, 1 + Math.floor(4 * random())),
      "lost confirmation": () => lostReplies.set(run, 1 + Math.floor(2 * random())),
      restart: async () => {
        console.log("restart");
        await sleep(20);
      },
    };
    for (let given = 0; nextAnswer(job, tab.journal); given += 1) {
      for (const fault of plan.filter((fault) => fault.person === person && fault.before === given)) {
        await strike[fault.kind]();
        struck[fault.kind] = (struck[fault.kind] ?? 0) + 1;
      }
      const answer = nextAnswer(job, tab.journal);
      tab.journal.add(answer.kind, answer);
      versions.push(storage.get(key));
      await sleep(10 * random());
    }
    await tab.journal.finish("completed");
    return { place, left: JSON.parse(storage.get(key)) };
  };
  const people = await Promise.all(Array.from({ length: job.people }, (_, person) => participate(person)));
  return { people, struck };
}

/**
 * Recruit as Prolific does, on a simulated clock, until as many have finished as there are places.
 *
 * People arrive within ten minutes and take 15 to 30. A dropout leaves at any point, and is replaced within 20
 * minutes. `choose` gives a newcomer's place.
 */
async function recruit(job, random, choose) {
  const entries = [];
  const finishers = [];
  const arrivals = job.dropout.map(() => 10 * MINUTE_MS * random());
  while (arrivals.length) {
    arrivals.sort((first, second) => second - first);
    const now = arrivals.pop();
    const board = entries.map(({ place, start, end, finishes }) => {
      const updates = Math.floor((Math.min(now, end) - start) / MINUTE_MS);
      return { place, seen: start + updates * MINUTE_MS, finished: finishes && end <= now };
    });
    const place = await choose(board, now);
    const finishes = random() >= job.dropout[place - 1];
    const lengthMs = (15 + 15 * random()) * MINUTE_MS;
    const end = now + (finishes ? lengthMs : lengthMs * random());
    entries.push({ place, start: now, end, finishes });
    if (finishes) {
      finishers.push(place);
    } else {
      arrivals.push(end + 20 * MINUTE_MS * random());
    }
  }
  return { finishers, recruited: entries.length };
}

/** Compare the board with a counter that goes round the places. The job has the chance of dropout at each place. */
async function balance(job) {
  const places = job.dropout.length;
  const byBoard = async (entries, now) => {
    const transport = {
      now: () => now,
      readBoard: async () => ({ entries, version: 0 }),
      claim: async (_ticket, ranked) => ranked[0],
    };
    return (await new Board(transport, places).claim({})).place;
  };
  const byCounter = (entries) => 1 + (entries.length % places);
  const results = { board: [], counter: [] };
  for (let seed = 0; seed < job.studies; seed += 1) {
    results.board.push(await recruit(job, seeded(seed), byBoard));
    results.counter.push(await recruit(job, seeded(seed), byCounter));
  }
  return results;
}

/** Rank the places on a board, at the time 0. */
function rank(job) {
  return rankPlaces(job.entries, job.places, 0);
}

realTimeout(() => process.exit(1), GIVE_UP_MS);
const job = JSON.parse((await input.next()).value);
const result = await { crowd, faults, balance, rank }[job.task](job);
process.stdout.write(`${JSON.stringify(result)}\n`, () => process.exit(0));
