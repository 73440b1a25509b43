/** Measures the size of a screen's pixels, by having the participant match a bank card. */

import { buttonRow, element, labelled, prose } from "./elements.js";
import { pressed, showPage } from "./view.js";

/** @import { CardFacts, OnlineText, Words } from "./types.js" */

const CSS_PX_PER_MM = 96 / 25.4;
/** The card starts at these multiples of its likeliest size, so that accepting it twice unchanged cannot pass. */
const SMALL_START = 0.75;
const LARGE_START = 1.5;
/** Two matches agree if they differ by no more than this share of their mean. */
const AGREEMENT = 0.03;

/**
 * Have a card matched twice, and then again until the last two matches agree.
 * @param {CardFacts} card
 * @param {OnlineText} text
 * @returns {Promise<number | null>} the device pixels in a millimetre, or null for someone who has no card
 */
export async function measureScreen(card, text) {
  let instruction = text.card;
  let earlier = null;
  for (let attempt = 0; ; attempt += 1) {
    const start = attempt % 2 === 0 ? SMALL_START : LARGE_START;
    const width = await matchOnce(card, start, instruction, text);
    if (width === null) {
      return null;
    }
    if (earlier === null) {
      instruction = text.card_again;
    } else {
      const mean = (width + earlier) / 2;
      if (Math.abs(width - earlier) <= AGREEMENT * mean) {
        return mean / card.width_mm;
      }
      instruction = text.card_differed;
    }
    earlier = width;
  }
}

/**
 * @param {CardFacts} card
 * @param {number} start
 * @param {Words} instruction
 * @param {OnlineText} text
 * @returns {Promise<number | null>} the card's width in device pixels
 */
async function matchOnce(card, start, instruction, text) {
  // The slider reaches only the sizes that the card could have on a real monitor.
  const longerSide = Math.max(innerWidth, innerHeight) * devicePixelRatio;
  const slider = element("input", { type: "range", dir: "ltr", ariaLabel: text.card_size.text });
  slider.min = String(Math.ceil((card.width_mm * longerSide) / card.widest_screen_mm));
  slider.max = String(Math.floor((card.width_mm * longerSide) / card.narrowest_screen_mm));
  slider.valueAsNumber = Math.round(start * card.width_mm * CSS_PX_PER_MM * devicePixelRatio);

  const picture = element("div", { className: "card" });
  const resize = (change = 0) => {
    slider.valueAsNumber += change;
    const width = slider.valueAsNumber / devicePixelRatio;
    picture.style.width = `${width}px`;
    picture.style.height = `${(width * card.height_mm) / card.width_mm}px`;
  };
  resize();
  slider.addEventListener("input", () => resize());

  const smaller = labelled("button", text.card_smaller, { onclick: () => resize(-1) });
  const larger = labelled("button", text.card_larger, { onclick: () => resize(1) });
  const matches = labelled("button", text.card_matches, { className: "main" });
  const noCard = labelled("button", text.no_card);
  const sizing = buttonRow(smaller, slider, larger);
  sizing.dir = "ltr";
  sizing.style.flex = "1";
  showPage(prose(instruction), buttonRow(sizing, matches, noCard), picture);
  const { index } = await pressed([matches, noCard]);
  return index === 0 ? slider.valueAsNumber : null;
}
