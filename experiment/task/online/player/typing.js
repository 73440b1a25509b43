/** Which typed answers a question accepts. This follows typed_answers.py, which checks them again on collection. */

/** @import { Entry, Words } from "./types.js" */

const NUMBER = /^[-+]?(\d+[.,]?\d*|[.,]\d+)$/;
const MAY_BE_THOUSANDS = /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/;
/** The digit zero in the other scripts that keyboards often type: Arabic, Persian, Devanagari and full-width. */
const OTHER_ZEROS = [0x0660, 0x06f0, 0x0966, 0xff10];

/**
 * Give the answer to store for what was typed. A number is put in Latin digits.
 * @param {Entry} entry
 * @param {string} typed
 */
export function tidied(entry, typed) {
  const letters = [...typed.replace(/\p{Cc}/gu, " ").trim()];
  return (entry.range ? letters.map(inLatinDigits) : letters).join("");
}

/**
 * Say why a tidied answer cannot be accepted, or give null if it can be.
 * @param {Entry} entry
 * @param {string} answer
 * @returns {Words | null}
 */
export function objection(entry, answer) {
  if (answer === "") {
    return entry.advice;
  }
  if ([...answer].length > entry.longest) {
    return entry.too_long;
  }
  if (!entry.range) {
    return null;
  }
  const [lowest, highest] = entry.range;
  const reachesThousands = Math.max(-lowest, highest) >= 1000;
  if (!NUMBER.test(answer) || (reachesThousands && MAY_BE_THOUSANDS.test(answer))) {
    return entry.not_a_number;
  }
  const number = Number(answer.replace(",", "."));
  return lowest <= number && number <= highest ? null : entry.out_of_range;
}

/** @param {string} letter */
function inLatinDigits(letter) {
  const code = letter.charCodeAt(0);
  const zero = OTHER_ZEROS.find((zero) => zero <= code && code <= zero + 9);
  return zero === undefined ? letter : String(code - zero);
}
