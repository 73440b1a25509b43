/** Makes the parts of a page. A researcher's text is always set as text, and never as markup. */

/** @import { Words } from "./types.js" */

const PARAGRAPH_BREAK = /\n\s*\n/;
/** A web address, without any punctuation that follows it in the sentence. */
const WEB_ADDRESS = /(https?:\/\/[^\s<>"]*[^\s<>".,;:!?)\]'’”\u200e\u200f])/;

/**
 * Find one of the elements of index.html.
 * @param {string} id
 */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Make an element with some properties and children.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * Make an element that holds a short text, which runs in its own direction.
 * @template {"a" | "button" | "p" | "span"} Tag
 * @param {Tag} tag
 * @param {Words} words
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 */
export function labelled(tag, words, properties = {}) {
  return element(tag, properties, element("bdi", { dir: words.dir }, words.text));
}

/**
 * Set texts as paragraphs, in which web addresses are links. The result can take the focus.
 * @param {...Words} texts
 */
export function prose(...texts) {
  const block = element("div", { id: "prose", className: "prose", tabIndex: -1 });
  for (const { text, dir } of texts) {
    for (const paragraph of text.trim().split(PARAGRAPH_BREAK)) {
      block.append(element("p", { dir }, ...withLinks(paragraph)));
    }
  }
  return block;
}

/** @param {string} text */
function withLinks(text) {
  // Splitting on a pattern with a group puts the matches at the odd places.
  return text.split(WEB_ADDRESS).map((piece, index) => {
    if (index % 2 === 0) {
      return piece;
    }
    return element("a", { href: piece, target: "_blank", rel: "noreferrer", dir: "ltr" }, piece);
  });
}

/**
 * Put buttons in a row, which wraps if it must.
 * @param {...HTMLElement} buttons
 */
export function buttonRow(...buttons) {
  return element("div", { className: "buttons" }, ...buttons);
}
