// Notes what the stage was last drawn with, and whether that has had its frame on the screen.
let drawn = { rects: [], images: 0, isUp: false };
const context = CanvasRenderingContext2D.prototype;
const { fillRect, drawImage } = context;
context.fillRect = function (...rect) {
  if (rect[2] === this.canvas.width && rect[3] === this.canvas.height) {
    const begun = { rects: [], images: 0, isUp: false };
    drawn = begun;
    requestAnimationFrame(() => {
      begun.isUp = true;
    });
  } else {
    drawn.rects.push(rect);
  }
  fillRect.apply(this, rect);
};
context.drawImage = function (image, ...rect) {
  drawn.rects.push(rect);
  drawn.images += 1;
  drawImage.call(this, image, ...rect);
};
window.keptJournal = () => {
  const key = Object.keys(localStorage).find((key) => key.startsWith("ibre/"));
  return JSON.parse(localStorage.getItem(key));
};
window.waitUntil = async (condition, patience) => {
  const deadline = performance.now() + patience;
  while (!condition()) {
    if (performance.now() > deadline) {
      throw new Error(`Waited too long, with ${JSON.stringify(drawn)} and ${document.body.textContent}`);
    }
    await new Promise(requestAnimationFrame);
  }
};
window.hasAnswered = (count) => keptJournal()?.events.filter((event) => "step" in event).length === count;
window.stageIsUp = () => !document.querySelector("#stage").hidden && drawn.isUp;
window.stageShows = (rects, images) => {
  const isDrawn = (rect) => drawn.rects.some((other) => rect.every((side, i) => Math.abs(side - other[i]) <= 1.5));
  return stageIsUp() && drawn.images === images && rects.every(isDrawn);
};
