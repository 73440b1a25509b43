/** Starts the player, and takes one participant from their link to an exit. */

import { browserFamily, Display } from "./display.js";
import { byId, prose } from "./elements.js";
import { Exits } from "./exits.js";
import { openJournal, Refusal } from "./journal.js";
import { loadImages, loadJson } from "./loading.js";
import { Pages } from "./pages.js";
import { Stage } from "./stage.js";
import { connect } from "./transport.js";
import { Trials } from "./trials.js";
import { leaveFullScreen, notify, showPage, showUntilAnswered, useColours } from "./view.js";
import { walk } from "./walker.js";

/** @import { Journal } from "./journal.js" */
/** @import { Transport } from "./transport.js" */
/** @import { Manifest, Script } from "./types.js" */
/** @import { Responder } from "./walker.js" */

/** @param {Manifest} manifest */
async function takePart(manifest) {
  const { text } = manifest;
  showUntilAnswered(text.loading, text.slow);
  const transport = await connect(manifest);
  const journal = await openJournal(transport, manifest);
  const exits = new Exits(manifest, journal);
  if (journal.exit) {
    exits.show(journal.exit);
    return;
  }

  const lastScreen = journal.events.findLast((event) => "screen" in event)?.screen ?? null;
  const display = new Display(manifest, exits, lastScreen);
  const screen = await display.prepare(journal.consented ? text.welcome_back : text.welcome);
  showUntilAnswered(text.loading, text.slow);
  /** @type {Script} */
  const script = await loadJson(`places/${await journal.takePlace()}.json`);
  const images = await loadImages(script.images);
  useColours(script.colours);

  journal.beginSitting({ screen, browser: browserFamily(), webdriver: navigator.webdriver === true });
  const responder = participantAt({ manifest, script, images, display, exits, journal, transport });
  await exits.finish(await walk(script, journal, responder));
}

/**
 * Make the responder that shows pages as HTML, and trials on the stage.
 * @param {object} sitting
 * @param {Manifest} sitting.manifest
 * @param {Script} sitting.script
 * @param {Map<string, HTMLImageElement>} sitting.images
 * @param {Display} sitting.display
 * @param {Exits} sitting.exits
 * @param {Journal} sitting.journal
 * @param {Transport} sitting.transport
 * @returns {Responder}
 */
function participantAt({ manifest, script, images, display, exits, journal, transport }) {
  const { text } = manifest;

  async function pause() {
    const before = display.measured;
    const screen = await display.prepare(text.paused);
    if (screen !== before) {
      journal.add("screen", { screen });
    }
  }

  async function waitIfStalled() {
    if (!journal.stalled) {
      return false;
    }
    exits.showWaiting(text.offline);
    await journal.confirmed();
    await notify(text.online_again, script.text.next);
    return true;
  }

  const pages = new Pages(script, manifest, images);
  const stage = new Stage(manifest.stage, display, images, script.colours.background);
  stage.showPointer(!script.by_keys);
  const trials = new Trials(script, stage, { pause, calendar: () => transport.now(), aimAdvice: text.aim });
  return {
    read: (page, hasBack) => pages.read(page, hasBack),
    enter: (step, earlier) => pages.enter(step, earlier),
    ready: (layer) => trials.ready(layer),
    answer: (step) => trials.answer(step),
    tell: (step, reply) => trials.tell(step, reply),
    waitIfStalled,
  };
}

/** @param {Manifest} manifest */
function dressPage(manifest) {
  const { title } = manifest.text;
  document.documentElement.lang = manifest.language;
  document.documentElement.dir = manifest.dir;
  document.title = title.text;
  byId("title").textContent = title.text;
  useColours(manifest.colours);
}

/**
 * Say why the study cannot go on, and offer to try again if that could help.
 * @param {unknown} error
 * @param {Manifest} manifest
 */
async function explain(error, { text }) {
  leaveFullScreen();
  const reason = error instanceof Refusal ? error.reason : "failed";
  if (reason === "failed") {
    reportError(error);
  }
  if (reason === "no_id") {
    showPage(prose(text.no_id));
    return;
  }
  await notify(text[reason], text.try_again);
  location.reload();
}

/** @type {Manifest} */
const manifest = await loadJson("manifest.json");
dressPage(manifest);
try {
  await takePart(manifest);
} catch (error) {
  await explain(error, manifest);
}
