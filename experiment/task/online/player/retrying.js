/** Trying again after a request fails. */

const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 5000;

/**
 * Call `attempt` until it succeeds. The waits grow, and vary, so that a restarted host is not met by everyone at once.
 *
 * @template T
 * @param {() => Promise<T>} attempt
 * @param {number} [patienceMs] Give up after this long, even in the middle of an attempt. By default, never.
 * @returns {Promise<T>} Rejects only if patience runs out.
 */
export function retry(attempt, patienceMs = Number.POSITIVE_INFINITY) {
  return new Promise((resolve, reject) => {
    let hasGivenUp = false;
    const giveUp = () => {
      hasGivenUp = true;
      reject(new Error("The host did not answer."));
    };
    const deadline = Number.isFinite(patienceMs) ? setTimeout(giveUp, patienceMs) : undefined;

    /** @param {number} waitMs */
    const tryOnce = async (waitMs) => {
      if (hasGivenUp) {
        return;
      }
      try {
        resolve(await attempt());
        clearTimeout(deadline);
      } catch {
        const nextWaitMs = Math.min(2 * waitMs, LONGEST_WAIT_MS);
        setTimeout(() => tryOnce(nextWaitMs), waitMs * (0.5 + Math.random()));
      }
    };
    tryOnce(FIRST_WAIT_MS);
  });
}
