// The top-level steps and hooks that took longest.

import { el, section } from "./dom.js";
import { tellingAttempt, tests } from "./report.js";
import { testAddress } from "./route.js";
import { toneOf } from "./status.js";
import { duration } from "./words.js";

/** @import { NodeRecord, TestRecord } from "../record.js" */

const SLOWEST = 10;

export function slowestView() {
  /** @type {{ test: TestRecord, step: NodeRecord, time: number }[]} */
  let slowest = [];
  for (const test of tests) {
    for (const step of tellingAttempt(test).steps) {
      const time = step.duration_us ?? 0;
      if (time > (slowest[SLOWEST - 1]?.time ?? 0) && (step.kind ?? "hook") === "hook") {
        slowest = [...slowest, { test, step, time }].sort((a, b) => b.time - a.time).slice(0, SLOWEST);
      }
    }
  }
  const rows = slowest.map(({ test, step, time }) =>
    el(
      "a",
      { class: toneOf(step), href: testAddress(test, step.span_id) },
      el("span", "text", step.keyword && el("b", "", step.keyword), step.name),
      el("span", "text quiet", test.name),
      el("span", "meter", el("i", { class: "bar", style: `width: ${(time / (slowest[0]?.time ?? time)) * 100}%` })),
      el("span", "time", duration(time)),
    ),
  );
  return rows.length > 0 && section("Slowest steps", el("div", "card slowest", rows));
}
