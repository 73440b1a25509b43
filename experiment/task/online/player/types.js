/**
 * The data that Python writes for the player. manifest.py makes a Manifest, compiling.py a Script, and marks.py its
 * layers. Steps mean what they do in steps.py, and a number that leads to a step or a layer is its index.
 */

/**
 * A text, and the direction in which it runs.
 * @typedef {{text: string, dir: "ltr" | "rtl"}} Words
 */

/** @typedef {Record<string, Words>} OnlineText The keys of [online.text]. */
/** @typedef {{background: string, ink: string, box: string, chosen_box: string}} Colours */

/**
 * @typedef {object} CardFacts
 * @property {number} width_mm
 * @property {number} height_mm
 * @property {number} narrowest_screen_mm the least that the longer side of any monitor measures
 * @property {number} widest_screen_mm
 */

/**
 * What is the same for everyone in a bundle.
 * @typedef {object} StudyFacts
 * @property {{width: number, height: number, px_per_mm: number, narrowest_css_px: number}} stage
 * @property {CardFacts | null} card null if no design has bars
 * @property {{completed: string, declined: string, unsuitable: string}} exits
 * @property {string} language
 * @property {"ltr" | "rtl"} dir
 * @property {Colours} colours
 * @property {OnlineText} text
 */

/** @typedef {import("./transport.js").BundleManifest & StudyFacts} Manifest */

/**
 * A participant's screen. Sizes are in device pixels, and `px_per_mm` is the scale that the stage is drawn at.
 * @typedef {{width: number, height: number, ratio: number, px_per_mm: number, matched: boolean}} ScreenFacts
 */

/** @typedef {[left: number, top: number, width: number, height: number]} Rect */

/**
 * One thing on the stage. Only the player makes a "number", for a rating.
 * @typedef {{kind: "fill" | "bar", rect: Rect, colour: string}
 *   | {kind: "frame", rect: Rect, colour: string, border: number, inside: string}
 *   | {kind: "image", rect: Rect, file: string}
 *   | {kind: "number", rect: Rect, colour: string, size: number, text: string}} Mark
 */

/**
 * A scale whose rating must be confirmed.
 * @typedef {object} RatingPlan
 * @property {number} low
 * @property {number} high
 * @property {number} decimals
 * @property {{area: Rect, line: Rect, handle: Rect} | null} slider as in scene.py, or null for numbered points
 * @property {Rect} readout the number is written around the middle of this
 * @property {number} text_px
 * @property {Mark[]} refused the layer's marks when a typed number is off the scale
 */

/**
 * Part of a screen. Each screen of a trial is the layer of its cues, under a layer that many trials share.
 * @typedef {object} Layer
 * @property {Mark[]} marks
 * @property {Rect[]} [cues]
 * @property {Rect[]} [buttons]
 * @property {string[]} [keys] the key of each button, if they are not clicked
 * @property {RatingPlan} [rating]
 */

/**
 * @typedef {object} Page
 * @property {Words[]} parts each is a screenful, and the last has the buttons
 * @property {Words[]} buttons
 * @property {string | null} picture
 * @property {number | null} example the layer of an example trial
 */

/**
 * @typedef {object} Entry
 * @property {Words} text
 * @property {string | null} picture
 * @property {[number, number] | null} range
 * @property {boolean} optional
 * @property {number} longest
 * @property {Words} advice
 * @property {Words} too_long
 * @property {Words} not_a_number
 * @property {Words} out_of_range
 */

/** @typedef {{layer: number, ms: number, can_leave: boolean}} Reply */

/**
 * @typedef {object} Form
 * @property {"choice" | "rating" | "nothing"} asks
 * @property {number} layer
 * @property {number | null} ready
 * @property {number} cross
 * @property {number} fixation_ms
 * @property {number} limit_ms
 * @property {number} right_box
 * @property {number[]} confidence
 * @property {Reply[]} replies
 * @property {Reply | null} timeout
 */

/** @typedef {{kind: "page", page: Page, next: number[], back: number | null}} PageStep */
/** @typedef {{kind: "entry", entry: Entry, next: number, back: number | null}} EntryStep */
/** @typedef {{kind: "trial", form: number, cues: number, gap_ms: number, next: number}} TrialStep */
/** @typedef {{kind: "gate", size: number, needed: number[], met: number, next: number}} GateStep */
/** @typedef {{kind: "rest", page: Page, every: number, next: number}} RestStep */
/** @typedef {{kind: "note", next: number, forgets_answers: boolean}} NoteStep */
/** @typedef {{kind: "end", exit: "completed" | "declined"}} EndStep */
/** @typedef {PageStep | EntryStep | TrialStep | GateStep | RestStep | NoteStep | EndStep} Step */

/**
 * All that the person in one place could meet.
 * @typedef {object} Script
 * @property {number} start
 * @property {Step[]} steps
 * @property {number[]} may_decline the steps from which consent can still be refused
 * @property {Page | null} resume
 * @property {Form[]} forms
 * @property {Layer[]} layers
 * @property {string[]} images
 * @property {Colours} colours
 * @property {boolean} by_keys
 * @property {number} double_click_ms
 * @property {{next: Words, back: Words, skip: Words}} text
 */

/**
 * What happened on one screen of a trial. The fields are those of `Response` in session.py.
 * @typedef {object} TrialResponse
 * @property {number | null} box
 * @property {number | null} rt_ms
 * @property {number} onset_s
 * @property {string} onset_utc
 * @property {number} gap_ms
 * @property {boolean} paused
 * @property {number | null} fixation_s
 * @property {number | null} response_s
 * @property {Rect[]} cue_rects
 */

/**
 * What the journal keeps of a step. `untrusted` marks an answer that a script gave.
 * @typedef {{answer: number, untrusted?: true}} PageAnswer
 * @typedef {{answer: string | null, untrusted?: true}} EntryAnswer
 * @typedef {{response: TrialResponse, confidence: TrialResponse | null, untrusted?: true}} TrialAnswer
 */

export {};
