// What each status looks like. A tone is both a colour in the style sheet and a drawing.

import { el } from "./dom.js";
import { icon } from "./icons.js";

/** @import { NodeRecord, TestRecord } from "../record.js" */
/** @typedef {TestRecord["status"]} TestStatus */
/** @typedef {TestStatus | "answer"} Tone */

/** @type {TestStatus[]} The worst first. */
export const STATUSES = ["failed", "undefined", "flaky", "quarantined", "skipped", "passed"];

/** @type {Record<NodeRecord["status"], Tone>} */
const TONES = {
  passed: "passed",
  failed: "failed",
  ambiguous: "failed",
  pending: "undefined",
  undefined: "undefined",
  skipped: "skipped",
  not_run: "skipped",
};

/**
 * A speculative failure is only an answer to its parent, unless it is an error that nothing may swallow.
 * @param {Pick<NodeRecord, "status" | "speculative" | "failure" | "steps" | "kind">} node
 * @returns {Tone}
 */
export function toneOf(node) {
  if (node.status !== "failed" || !node.speculative) return TONES[node.status];
  const isError = node.failure ? !["false", "no_answer"].includes(node.failure.kind) : node.steps?.some(isRed);
  return isError && node.kind !== "span" ? "failed" : "answer";
}

/** @param {Parameters<typeof toneOf>[0]} node */
export function isRed(node) {
  return ["failed", "undefined"].includes(toneOf(node));
}

/** @param {Parameters<typeof toneOf>[0]} node */
export function statusWords(node) {
  return toneOf(node) === "answer" ? "did not hold" : node.status.replace("_", " ");
}

/**
 * A test whose steps passed can still fail the run, by a regression.
 * @param {TestRecord} test
 */
export function testTone(test) {
  return test.status === "passed" && test.fails_run ? "failed" : test.status;
}

/** @param {TestRecord} test */
export function needsAttention(test) {
  return Boolean(test.fails_run || test.regressions?.length) || !["passed", "skipped"].includes(test.status);
}

/**
 * @param {Tone} tone
 * @param {string} label
 */
export function mark(tone, label = tone) {
  return el("span", { class: `mark ${tone}`, role: "img", "aria-label": label, title: label }, icon(tone));
}

/**
 * @param {Tone} tone
 * @param {string} label
 */
export function badge(tone, label = tone) {
  return el("span", `badge ${tone}`, icon(tone), label);
}
