// Why something failed: the message, the two values, the way there and the remedies.

import { el } from "./dom.js";
import { textBlock } from "./evidence.js";
import { sentence } from "./words.js";

/** @import { ErrorRecord, FailureRecord } from "../record.js" */

/** @type {Record<FailureRecord["kind"], string>} */
export const FAILURE_TITLES = {
  false: "Check failed",
  no_answer: "No answer",
  error: "Error",
  panic: "Panic",
  timeout: "Timed out",
  cancelled: "Cancelled",
  undefined: "Undefined step",
  ambiguous: "Ambiguous step",
  pending: "Pending step",
  skip: "Skipped",
};

/** @param {ErrorRecord & Partial<FailureRecord>} failure */
export function failureView({ message, expected, actual, help, snippet, place, chain }) {
  const frames = chain ?? (place ? [{ ...place, name: place.text.trim() }] : []);
  return el(
    "div",
    "failure",
    el("p", "message", sentence(message)),
    typeof expected === "string" && typeof actual === "string" && comparison(expected, actual),
    frames.length > 0 && el("ol", "chain", frames.map(frameView)),
    help?.map((remedy) => el("p", "help", el("b", "", "Help "), sentence(remedy))),
    snippet && textBlock(snippet),
  );
}

/**
 * @param {{ name: string, path: string, line: number }} frame
 * @param {number} depth
 */
function frameView({ name, path, line }, depth) {
  return el(
    "li",
    { style: `--depth: ${Math.min(depth, 8)}` },
    el("span", "", name),
    el("span", "quiet", `${path}:${line}`),
  );
}

/**
 * The two values, with the words between their common start and their common end marked.
 * @param {string} expected
 * @param {string} actual
 */
function comparison(expected, actual) {
  const [left = [], right = []] = [expected, actual].map((text) => text.match(/[\p{L}\p{N}]+|[^]/gu) ?? []);
  const shorter = Math.min(left.length, right.length);
  let [start, end] = [0, 0];
  while (start < shorter && left[start] === right[start]) start++;
  while (start + end < shorter && left.at(-1 - end) === right.at(-1 - end)) end++;

  /**
   * @param {string} label
   * @param {string[]} words
   */
  function side(label, words) {
    const cut = words.length - end;
    const [before, differing, after] = [[0, start], [start, cut], [cut]].map((ends) => words.slice(...ends).join(""));
    const value = words.length ? [before, el("mark", "", differing), after] : el("i", "quiet", "empty");
    return el("div", label, el("span", "label", label), el("pre", "", value));
  }
  return el("div", "comparison", side("expected", left), side("actual", right));
}
