// A test's recent runs: one column each, as tall as it was slow.

import { el } from "./dom.js";
import { run, timeOf } from "./report.js";
import { testTone } from "./status.js";
import { count, duration, moment } from "./words.js";

/** @import { TestRecord } from "../record.js" */

/** @param {TestRecord} test */
export function historyView(test) {
  if (!test.history) return undefined;
  const now = { start_us: run.start_us, commit: run.commit, status: testTone(test), duration_us: timeOf(test) };
  const runs = [...test.history, now];
  const slowest = Math.max(1, ...runs.map((past) => past.duration_us));
  const columns = runs.map((past) => {
    const when = past === now ? "This run" : moment(past.start_us);
    const title = [when, past.status, duration(past.duration_us), past.commit?.slice(0, 8)].filter(Boolean).join(" · ");
    return el("i", { class: past.status, role: "img", title, style: `--share: ${past.duration_us / slowest}` });
  });
  const passes = test.history.filter((past) => past.status === "passed").length;
  const caption = `Passed ${passes} of ${count(test.history.length, "earlier run")}`;
  return el("figure", "history", el("div", "", columns), el("figcaption", "quiet", caption));
}
