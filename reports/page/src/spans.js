// Attempts, features and the run as trees of spans, which is all that a waterfall knows.

import { countedAttempts, descendants, hooks } from "./report.js";
import { testAddress } from "./route.js";
import { STATUSES, testTone, toneOf } from "./status.js";

/** @import { AttemptRecord, NodeRecord, TestRecord } from "../record.js" */
/** @import { Feature } from "./report.js" */
/** @import { Tone } from "./status.js" */
/**
 * @typedef {object} Extra
 * @property {Span[]} [steps]
 * @property {Tone} [tone] In place of what its status would give.
 * @property {() => string} [address] The view that is about it.
 * @property {string} [file] The path of its steps and of those under it, where they name none.
 * @property {string} [trace_id]
 * @typedef {Omit<NodeRecord, "steps"> & Extra} Span
 */

/**
 * @param {TestRecord} test
 * @param {AttemptRecord} attempt
 * @returns {Span}
 */
export function attemptSpan(test, attempt) {
  return { ...attempt, kind: "scenario", name: test.name, line: test.line, file: test.path };
}

/**
 * The tests and hooks of a feature, diagnostic reruns aside.
 * @param {Feature} feature
 */
export function featureSpans(feature) {
  const attempts = feature.tests.flatMap((test) =>
    countedAttempts(test).map((attempt, index, all) => ({
      ...attemptSpan(test, attempt),
      address: () => testAddress(test),
      ...(all.length > 1 && { name: `${test.name} (attempt ${attempt.number})` }),
      ...(index === all.length - 1 && { tone: testTone(test) }),
    })),
  );
  return inOrder([...hookSpans(feature.key), ...attempts]);
}

/**
 * @param {string} [file] The key of a feature, or none for the hooks of the run.
 * @returns {Span[]}
 */
export function hookSpans(file) {
  const own = hooks.filter((hook) => (hook.file ?? undefined) === file && !hook.diagnostic);
  return own.map(({ node, trace_id }) => ({ ...node, trace_id }));
}

/**
 * A span that stands for several.
 * @param {string} name
 * @param {() => string} address
 * @param {Span[]} steps
 * @returns {Span}
 */
export function groupSpan(name, address, steps) {
  const [start_us, end] = extent(steps);
  const tones = new Set(steps.map(spanTone));
  if (tones.has("passed")) tones.delete("skipped");
  const tone = STATUSES.find((status) => tones.has(status)) ?? "skipped";
  const status = steps.some(hasRun) ? "passed" : "not_run";
  return { kind: "scenario", name, address, status, tone, span_id: "", start_us, duration_us: end - start_us, steps };
}

/** @param {Span[]} spans */
export function inOrder(spans) {
  return spans.sort((a, b) => a.start_us - b.start_us);
}

/** @param {Span} span */
export function spanTone(span) {
  return span.tone ?? toneOf(span);
}

/** @param {Span} span */
export function hasRun(span) {
  return span.status !== "not_run";
}

/**
 * The spans under one. Prose is shown in its feature, and is a span only if it set something off.
 * @param {Span} span
 */
export function childrenOf(span) {
  return span.steps?.filter((child) => child.kind !== "prose" || child.steps) ?? [];
}

/**
 * When the first of them starts and the last ends. A service's span may outlast the step that caused it.
 * @param {Span[]} roots
 * @returns {[number, number]}
 */
export function extent(roots) {
  let [start, end] = [Infinity, -Infinity];
  for (const span of descendants(roots)) {
    if (!hasRun(span)) continue;
    start = Math.min(start, span.start_us);
    end = Math.max(end, span.start_us + (span.duration_us ?? 0));
  }
  const fallback = roots[0]?.start_us ?? 0;
  return start <= end ? [start, end] : [fallback, fallback];
}
