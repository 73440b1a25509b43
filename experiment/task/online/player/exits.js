/** The ways out of a study: finishing, declining, and having a device that will not do. */

import { buttonRow, labelled, prose } from "./elements.js";
import { leaveFullScreen, pressed, showPage, showUntilAnswered } from "./view.js";

/** @import { Journal } from "./journal.js" */
/** @import { Manifest, Words } from "./types.js" */

/** If the last answers are not confirmed within this time, they are offered as a file. */
const OFFER_DOWNLOAD_AFTER_MS = 15_000;

/** The exits of one participant, whose recruitment ID goes into their addresses. */
export class Exits {
  /**
   * @param {Manifest} manifest
   * @param {Journal} journal
   */
  constructor(manifest, journal) {
    this.urls = manifest.exits;
    this.text = manifest.text;
    this.journal = journal;
  }

  /**
   * Show the exit, but only once every answer is confirmed.
   * @param {"completed" | "declined"} exit
   */
  async finish(exit) {
    let timer;
    if (exit === "declined") {
      // They were told that no answer is stored, so nothing here may speak of saving one.
      showUntilAnswered(this.text.not_taking_part, this.text.slow);
    } else {
      showPage(prose(this.text.saving));
      timer = setTimeout(() => this.showWaiting(this.text.not_saved), OFFER_DOWNLOAD_AFTER_MS);
    }
    await this.journal.finish(exit);
    clearTimeout(timer);
    this.show(exit);
  }

  /**
   * Show the last page, with its link back to the recruitment site.
   * @param {"completed" | "declined"} exit
   */
  show(exit) {
    leaveFullScreen();
    const message = exit === "completed" ? this.text.saved : this.text.not_taking_part;
    const links = this.#links(exit, "button main");
    if (links.length > 0) {
      showPage(prose(message), buttonRow(...links));
    } else {
      showPage(prose(message, this.text.may_close));
    }
  }

  /**
   * Say that answers are not confirmed yet, and offer the journal as a file.
   * @param {Words} message
   */
  showWaiting(message) {
    const file = new Blob([this.journal.text()], { type: "application/octet-stream" });
    const properties = { className: "button", href: URL.createObjectURL(file), download: "answers.jsonl" };
    showPage(prose(message), buttonRow(labelled("a", this.text.download, properties)));
  }

  /**
   * Say why this device will not do. This returns if the participant wants to try again.
   * @param {Words} reason
   */
  async refuse(reason) {
    leaveFullScreen();
    const again = labelled("button", this.text.try_again);
    showPage(prose(reason), buttonRow(again, ...this.#links("unsuitable", "button")));
    await pressed([again]);
  }

  /**
   * Make the link of an exit. There is none if the study gives the exit no address.
   * @param {keyof Manifest["exits"]} exit
   * @param {string} className
   */
  #links(exit, className) {
    const href = this.urls[exit].replaceAll("{id}", encodeURIComponent(this.journal.id));
    return href ? [labelled("a", this.text.leave, { className, href })] : [];
  }
}
