/** Shows a script's pages and questions, as HTML. */

import { Drawing } from "./drawing.js";
import { buttonRow, element, labelled, prose } from "./elements.js";
import { objection, tidied } from "./typing.js";
import { onPress, pressed, showPage } from "./view.js";
import { BACK } from "./walker.js";

/** @import { EntryAnswer, EntryStep, Manifest, Page, PageAnswer, Script, Words } from "./types.js" */

/** Answers stand one under another if there are more than this, or if one has more letters than this. */
const MOST_BUTTONS_IN_ROW = 12;
const MOST_LETTERS_IN_ROW = 24;
/** An example trial is drawn at this share of the stage's size, and the browser then fits it to the page. */
const EXAMPLE_SCALE = 0.5;

/** The pages of one script. */
export class Pages {
  /**
   * @param {Script} script
   * @param {Manifest} manifest
   * @param {Map<string, HTMLImageElement>} images
   */
  constructor(script, manifest, images) {
    this.script = script;
    this.manifest = manifest;
    this.images = images;
  }

  /**
   * Show a page, one part at a time, until one of its own buttons is pressed or Back leads out of it.
   * @param {Page} page
   * @param {boolean} hasBack
   * @returns {Promise<PageAnswer>}
   */
  async read(page, hasBack) {
    const count = page.parts.length;
    let part = 0;
    for (;;) {
      const isLast = part === count - 1;
      const back = hasBack || part > 0 ? [labelled("button", this.script.text.back)] : [];
      const buttons = answerButtons(isLast ? page.buttons : [this.script.text.next]);
      const figures = isLast ? [...this.#example(page.example), ...this.#picture(page.picture)] : [];
      const number = count > 1 ? `${part + 1} / ${count}` : "";
      showPage(prose(page.parts[part]), ...figures, buttons.row, ...foot(back, number));

      const { index, trusted } = await pressed([...buttons.all, ...back]);
      const answer = index < buttons.all.length ? index : BACK;
      part += answer === BACK ? -1 : 1;
      if (part < 0 || part === count) {
        return marked({ answer }, trusted);
      }
    }
  }

  /**
   * Take a typed number or line of text.
   * @param {EntryStep} step
   * @param {string} earlier the answer that was given before, which the field starts with
   * @returns {Promise<EntryAnswer>}
   */
  enter(step, earlier) {
    const { entry } = step;
    const { text } = this.script;
    const field = element("input", { type: "text", value: earlier, autocomplete: "off", spellcheck: false });
    field.setAttribute("aria-labelledby", "prose");
    field.setAttribute("aria-describedby", "help");
    if (entry.range) {
      field.className = "number";
      field.dir = "ltr";
    }
    const help = labelled("p", entry.advice, { id: "help", className: "help" });
    const problem = element("p", { className: "problem", role: "alert" });
    const next = labelled("button", text.next, { className: "main" });
    const skip = labelled("button", text.skip);
    const back = labelled("button", text.back);
    const buttons = entry.optional ? buttonRow(next, skip) : buttonRow(next);
    const rest = [field, help, problem, buttons, ...foot(step.back === null ? [] : [back], "")];
    showPage(prose(entry.text), ...this.#picture(entry.picture), ...rest);
    field.focus();

    /** @param {Words | null} words */
    const object = (words) => {
      problem.replaceChildren(words ? labelled("span", words) : "");
      field.ariaInvalid = String(words !== null);
    };
    field.addEventListener("input", () => object([...field.value].length > entry.longest ? entry.too_long : null));

    return new Promise((resolve) => {
      /** @param {Event} event */
      const send = (event) => {
        const answer = tidied(entry, field.value);
        const reason = objection(entry, answer);
        object(reason);
        if (reason) {
          field.focus();
        } else {
          resolve(marked({ answer }, event.isTrusted));
        }
      };
      onPress(next, send);
      onPress(skip, (event) => resolve(marked({ answer: "" }, event.isTrusted)));
      onPress(back, (event) => resolve(marked({ answer: null }, event.isTrusted)));
      field.addEventListener("keydown", (event) => {
        if (event.key === "Enter" && !event.repeat && !event.isComposing) {
          event.preventDefault();
          send(event);
        }
      });
    });
  }

  /** @param {string | null} file */
  #picture(file) {
    const alt = this.manifest.text.picture.text;
    return file ? [element("img", { className: "figure", src: this.images.get(file)?.src, alt })] : [];
  }

  /** @param {number | null} layer */
  #example(layer) {
    if (layer === null) {
      return [];
    }
    const { stage, text } = this.manifest;
    const canvas = element("canvas", { className: "figure", role: "img", ariaLabel: text.picture.text });
    canvas.width = stage.width * EXAMPLE_SCALE;
    canvas.height = stage.height * EXAMPLE_SCALE;
    const drawing = new Drawing(canvas, stage, EXAMPLE_SCALE, this.images);
    drawing.draw([this.script.layers[layer]], this.script.colours.background);
    return [canvas];
  }
}

/** @param {Words[]} labels */
function answerButtons(labels) {
  const className = labels.length === 1 ? "main" : "";
  const all = labels.map((label) => labelled("button", label, { className }));
  const row = buttonRow(...all);
  const isLong = labels.some((label) => label.text.length > MOST_LETTERS_IN_ROW);
  row.classList.toggle("stacked", labels.length > 1 && (isLong || labels.length > MOST_BUTTONS_IN_ROW));
  row.role = "group";
  row.setAttribute("aria-labelledby", "prose");
  return { all, row };
}

/**
 * Make the line under a page, if it has a Back button or a number.
 * @param {HTMLElement[]} back
 * @param {string} number
 */
function foot(back, number) {
  if (back.length === 0 && !number) {
    return [];
  }
  const parts = [element("span", {}, ...back), element("span", { dir: "ltr" }, number)];
  return [element("div", { className: "foot" }, ...parts)];
}

/**
 * Mark an answer that a script gave.
 * @template {object} Answer
 * @param {Answer} answer
 * @param {boolean} trusted
 * @returns {Answer & {untrusted?: true}}
 */
export function marked(answer, trusted) {
  return trusted ? answer : { ...answer, untrusted: true };
}
