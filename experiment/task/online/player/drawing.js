/** Draws the layers that Python laid out. It only scales them, to whole device pixels. */

/** @import { Layer, Mark, Rect } from "./types.js" */

/** A canvas that shows a stage, at some scale and in its middle. */
export class Drawing {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {{width: number, height: number}} stage
   * @param {number} scale the canvas's pixels for each of the stage's
   * @param {Map<string, HTMLImageElement>} images
   */
  constructor(canvas, stage, scale, images) {
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
    this.context.imageSmoothingQuality = "high";
    this.scale = scale;
    this.left = Math.round((canvas.width - stage.width * scale) / 2);
    this.top = Math.round((canvas.height - stage.height * scale) / 2);
    this.images = images;
  }

  /**
   * Replace all that is on the canvas.
   * @param {Layer[]} layers
   * @param {string} background
   */
  draw(layers, background) {
    const { width, height } = this.context.canvas;
    this.#fill([0, 0, width, height], background);
    for (const layer of layers) {
      for (const mark of layer.marks) {
        this.#drawMark(mark);
      }
    }
  }

  /**
   * Convert a point on the canvas to one on the stage.
   * @param {number} x
   * @param {number} y
   */
  onStage(x, y) {
    return { x: (x - this.left) / this.scale, y: (y - this.top) / this.scale };
  }

  /** @param {Mark} mark */
  #drawMark(mark) {
    const [left, top, width, height] = this.onCanvas(mark.rect);
    switch (mark.kind) {
      case "fill":
        this.#fill([left, top, width, height], mark.colour);
        break;
      case "bar": {
        // Its foot is rounded as the baseline's top is, so the baseline can neither cover it nor leave a gap.
        const foot = this.top + Math.round((mark.rect[1] + mark.rect[3]) * this.scale);
        this.#fill([left, foot - height, width, height], mark.colour);
        break;
      }
      case "frame": {
        const border = this.#length(mark.border);
        this.#fill([left, top, width, height], mark.colour);
        this.#fill([left + border, top + border, width - 2 * border, height - 2 * border], mark.inside);
        break;
      }
      case "image":
        this.context.drawImage(/** @type {HTMLImageElement} */ (this.images.get(mark.file)), left, top, width, height);
        break;
      case "number":
        this.context.fillStyle = mark.colour;
        this.context.font = `${this.#length(mark.size)}px system-ui, sans-serif`;
        this.context.direction = "ltr";
        this.context.textAlign = "center";
        this.context.textBaseline = "middle";
        this.context.fillText(mark.text, left + width / 2, top + height / 2);
        break;
    }
  }

  /**
   * Convert a rectangle on the stage to whole pixels of the canvas.
   * @param {Rect} rect
   * @returns {Rect}
   */
  onCanvas([left, top, width, height]) {
    return [
      this.left + Math.round(left * this.scale),
      this.top + Math.round(top * this.scale),
      this.#length(width),
      this.#length(height),
    ];
  }

  /**
   * Scale a length. One that is there at all takes at least a pixel, so that no border or line vanishes.
   * @param {number} length
   */
  #length(length) {
    return length > 0 ? Math.max(Math.round(length * this.scale), 1) : 0;
  }

  /**
   * @param {Rect} rect
   * @param {string} colour
   */
  #fill(rect, colour) {
    this.context.fillStyle = colour;
    this.context.fillRect(...rect);
  }
}

/**
 * Say whether a point is inside a rectangle.
 * @param {Rect} rect
 * @param {{x: number, y: number}} point
 */
export function holds([left, top, width, height], { x, y }) {
  return left <= x && x < left + width && top <= y && y < top + height;
}
