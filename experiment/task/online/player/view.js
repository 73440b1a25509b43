/** Switches the window between a page and the stage, and waits for a page's buttons. */

import { buttonRow, byId, labelled, prose } from "./elements.js";

/** @import { Colours, Words } from "./types.js" */

/** A pointer that is no further than this from the last click has not been moved on purpose. */
export const SAME_PLACE_PX = 8;
/** A second click or tap in one place within this time is half of a double one, and was not meant for a new page. */
const DOUBLE_PRESS_MS = 600;
/** The two taps of a double tap can be this far apart, as a share of the window's height. */
const FINGER_SHARE = 0.08;
/** After this long, a page that asks someone to wait also says what they can do. */
const SLOW_AFTER_MS = 15_000;

let lastPress = { x: -Infinity, y: -Infinity, time: -Infinity };
let pressWasDouble = false;

// This hears every press, so that a double click that begins on a trial cannot end on the page after it.
addEventListener("pointerdown", (event) => {
  pressWasDouble = endsDoublePress(event, lastPress);
  if (!pressWasDouble) {
    lastPress = { x: event.clientX, y: event.clientY, time: event.timeStamp };
  }
});

/**
 * Say whether a press is the second half of a double click or tap.
 * @param {PointerEvent} event
 * @param {{x: number, y: number, time: number}} last
 */
export function endsDoublePress(event, last) {
  const reach = event.pointerType === "touch" ? FINGER_SHARE * innerHeight : SAME_PLACE_PX;
  const isNear = Math.hypot(event.clientX - last.x, event.clientY - last.y) <= reach;
  return isNear && event.timeStamp - last.time < DOUBLE_PRESS_MS;
}

/**
 * Give the pages a study's colours.
 * @param {Colours} colours
 */
export function useColours(colours) {
  const style = document.documentElement.style;
  style.setProperty("--background", colours.background);
  style.setProperty("--ink", colours.ink);
  style.setProperty("--box", colours.box);
  style.setProperty("--chosen-box", colours.chosen_box);
}

/**
 * Show a page. Its text takes the focus, so a screen reader reads it, and a held Enter presses nothing.
 * @param {HTMLElement} text
 * @param {...Node} rest
 */
export function showPage(text, ...rest) {
  advise(null);
  byId("page").replaceChildren(text, ...rest);
  byId("stage").hidden = true;
  byId("pages").hidden = false;
  scrollTo(0, 0);
  text.focus({ preventScroll: true });
}

/**
 * Show a page that waits for the host, which is tried again without end.
 * @param {Words} text
 * @param {Words} advice is added if the page stays for long
 */
export function showUntilAnswered(text, advice) {
  const shown = prose(text);
  showPage(shown);
  setTimeout(() => {
    if (shown.isConnected) {
      showPage(prose(text, advice));
    }
  }, SLOW_AFTER_MS);
}

export function leaveFullScreen() {
  if (document.fullscreenElement) {
    document.exitFullscreen();
  }
}

/** Put the stage in the place of the page. */
export function showStage() {
  byId("page").replaceChildren();
  byId("pages").hidden = true;
  byId("stage").hidden = false;
}

/**
 * Show a line of advice at the foot of the screen, or with null take it away.
 * @param {Words | null} words
 */
export function advise(words) {
  byId("advice").textContent = words?.text ?? "";
  byId("advice").dir = words?.dir ?? "ltr";
}

/**
 * Call `action` whenever a button is pressed on purpose, by mouse, touch or keyboard.
 * @param {HTMLElement} button
 * @param {(event: MouseEvent) => void} action
 */
export function onPress(button, action) {
  button.addEventListener("click", (event) => {
    const byPointer = event.detail > 0;
    if (!(byPointer && pressWasDouble)) {
      action(event);
    }
  });
}

/**
 * Wait until one of some buttons is pressed.
 * @param {HTMLElement[]} buttons
 * @returns {Promise<{index: number, trusted: boolean}>} `trusted` is false if a script pressed it.
 */
export function pressed(buttons) {
  return new Promise((resolve) => {
    for (const [index, button] of buttons.entries()) {
      onPress(button, (event) => resolve({ index, trusted: event.isTrusted }));
    }
  });
}

/**
 * Show a text over one button, and wait until that is pressed.
 * @param {Words} text
 * @param {Words} label
 */
export async function notify(text, label) {
  const button = labelled("button", label, { className: "main" });
  showPage(prose(text), buttonRow(button));
  await pressed([button]);
}
