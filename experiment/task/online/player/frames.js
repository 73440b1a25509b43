/** The screen's refreshes, which are the clock of every trial. */

/** The length of a frame is the median of this many of the latest. */
const REMEMBERED_FRAMES = 15;
const USUAL_FRAME_MS = 1000 / 60;

/**
 * What is drawn during one frame appears at the start of the next. So the time of that next frame is its onset.
 */
export class Frames {
  /** When the latest frame began, by the clock of `performance.now`. */
  now = -Infinity;
  #lengths = Array(REMEMBERED_FRAMES).fill(USUAL_FRAME_MS);

  /** Wait for the next frame, and give its time. A hidden tab gets none. */
  async next() {
    /** @type {number} */
    const time = await new Promise(requestAnimationFrame);
    this.#lengths = [...this.#lengths.slice(1), time - this.now];
    this.now = time;
    return time;
  }

  /**
   * Say whether to draw now, for a scene that should appear as near to `time` as it can.
   * @param {number} time
   */
  isDue(time) {
    const sorted = [...this.#lengths].sort((first, second) => first - second);
    const length = sorted[Math.floor(REMEMBERED_FRAMES / 2)];
    const appears = this.now + length;
    return appears >= time - length / 2;
  }
}
