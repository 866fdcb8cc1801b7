// The run, read from the page's data blocks.

import { STATUSES, needsAttention, testTone } from "./status.js";

/** @import { AttemptRecord, FileRecord, HookRecord, NodeRecord, RunRecord, TestRecord } from "../record.js" */
/** @typedef {Pick<FileRecord, "key" | "path" | "name" | "source" | "dialect"> & { tests: TestRecord[] }} Feature */

const LONG_INTEGER = /[:,[]-?\d{17}/;

/**
 * @param {string} kind
 * @returns {unknown[]}
 */
function records(kind) {
  return [...document.querySelectorAll(`script[data-holds="${kind}"]`)].flatMap((block) => {
    const json = block.textContent;
    block.remove();
    return JSON.parse(json, LONG_INTEGER.test(json) ? keepDigits : undefined);
  });
}

/**
 * Keeps an id in an attribute or a snapshot from being rounded, in browsers that can.
 * @param {string} key
 * @param {unknown} value
 * @param {{ source: string }} [context]
 */
function keepDigits(key, value, context) {
  const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value) && !key.endsWith("_us");
  return isRounded && context ? Reflect.get(JSON, "rawJSON")(context.source) : value;
}

export const [run] = /** @type {[RunRecord["run"]]} */ (records("run"));
export const [ending] = /** @type {[Omit<RunRecord, "run" | "tests" | "hooks" | "version">]} */ (records("ending"));
export const hooks = /** @type {HookRecord[]} */ (records("hook"));

/** @type {Map<string, Feature>} */
export const features = new Map(run.files?.map((file) => [file.key, { ...file, tests: [] }]));

for (const test of /** @type {TestRecord[]} */ (records("test"))) featureOf(test).tests.push(test);

/** In the order of their files, whichever ended first. */
export const tests = [...features.values()].flatMap((feature) => feature.tests.sort((a, b) => a.index - b.index));

/** The tests to look at first, the worst at the top. */
export const troubled = tests.filter(needsAttention).sort((a, b) => severity(a) - severity(b));

/** @param {TestRecord} test */
function severity(test) {
  return STATUSES.indexOf(testTone(test)) + (test.fails_run ? 0 : STATUSES.length);
}

/** @param {TestRecord} test */
export function featureOf({ file: key, path }) {
  const feature = features.get(key) ?? { key, path, name: path, source: "", dialect: "gherkin", tests: [] };
  features.set(key, feature);
  return feature;
}

/**
 * Its attempts, diagnostic reruns aside.
 * @param {TestRecord} test
 */
export function countedAttempts(test) {
  return test.attempts.filter((attempt) => !attempt.diagnostic);
}

/**
 * The attempt that explains a test: its last failure, or else the one that gave the verdict.
 * @param {TestRecord} test
 * @returns {AttemptRecord}
 */
export function tellingAttempt(test) {
  const counted = countedAttempts(test);
  const failed = counted.findLast((attempt) => attempt.failure && attempt.failure.kind !== "skip");
  return failed ?? counted.at(-1) ?? test.attempts[0];
}

/** @param {TestRecord} test */
export function timeOf(test) {
  return countedAttempts(test).reduce((sum, attempt) => sum + attempt.duration_us, 0);
}

/**
 * Each node and all under it, parents first.
 * @template {{ steps?: Tree[] }} Tree
 * @param {Tree[]} roots
 * @param {Tree[]} found
 */
export function descendants(roots, found = []) {
  for (const node of roots) {
    found.push(node);
    if (node.steps) descendants(node.steps, found);
  }
  return found;
}

/**
 * Each distinct failure of an attempt, the deciding one first.
 * @param {Pick<NodeRecord, "failure" | "steps">} attempt
 */
export function failuresOf(attempt) {
  const traced = descendants(attempt.steps ?? []).flatMap(({ failure }) => (failure?.chain ? [failure] : []));
  const all = [...(attempt.failure ? [attempt.failure] : []), ...traced].filter(({ kind }) => kind !== "skip");
  const origins = new Set();
  return all.filter(({ span_id }) => !origins.has(span_id) && origins.add(span_id));
}
