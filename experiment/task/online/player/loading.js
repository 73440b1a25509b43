/** Fetches a bundle's files. All that a run needs is fetched before it begins, so a lost connection stops no trial. */

import { retry } from "./retrying.js";

/** A file is asked for again and again for this long. */
const PATIENCE_MS = 120_000;

/** @param {string} file */
export function loadJson(file) {
  return retry(async () => (await fetched(file)).json(), PATIENCE_MS);
}

/**
 * Fetch and decode some images, and give them by their names.
 * @param {string[]} files
 */
export async function loadImages(files) {
  const images = await Promise.all(files.map((file) => retry(() => loadImage(file), PATIENCE_MS)));
  return new Map(files.map((file, index) => [file, images[index]]));
}

/** @param {string} file */
async function loadImage(file) {
  const image = new Image();
  // A copy in memory can be put on a page later without another request.
  image.src = URL.createObjectURL(await (await fetched(`images/${file}`)).blob());
  await image.decode();
  return image;
}

/** @param {string} file */
async function fetched(file) {
  const response = await fetch(file);
  if (!response.ok) {
    throw new Error(`${file} could not be fetched: ${response.status}`);
  }
  return response;
}
