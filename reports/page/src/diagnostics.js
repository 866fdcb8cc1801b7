// What a diagnostic rerun showed, beside the failure that it is to explain.

import { el, folded } from "./dom.js";
import { attachmentView, logList } from "./evidence.js";
import { icon } from "./icons.js";
import { lazyList } from "./lazy.js";
import { tests } from "./report.js";
import { testAddress, traceLink } from "./route.js";
import { attemptSpan } from "./spans.js";
import { badge, statusWords, toneOf } from "./status.js";
import { Waterfall } from "./waterfall.js";
import { count, sentence } from "./words.js";

/** @import { AttemptRecord, Diagnostics, TestRecord } from "../record.js" */

const OUTCOMES = {
  failed_the_same_way: "The rerun failed the same way",
  failed_differently: "The rerun failed differently",
  passed: "The rerun passed",
};
const ADVICE = "With `--rerun`, a failed test runs again with more recorded, and what differed is shown here.";
const CAVEAT = "This test ran again, alone and with more recorded. A rerun never turns a failure into a pass.";

/** @param {AttemptRecord} attempt */
export function attemptName({ diagnostic, number }) {
  return diagnostic ? `Rerun (attempt ${number})` : `Attempt ${number}`;
}

export function rerunStamp() {
  return el("span", "badge rerun", icon("rerun"), "from the rerun");
}

/**
 * @param {TestRecord} test
 * @param {Diagnostics} diagnostics
 */
export function diagnosticsView(test, { outcome, compared, sentences, overlapped, logs, payloads }) {
  const attempts = test.attempts.filter((attempt) => compared.includes(attempt.number));
  const least = Math.max(...attempts.map((attempt) => attempt.duration_us));
  const origin = attempts.at(-1)?.start_us ?? 0;
  const waterfalls = attempts.map((attempt) => {
    const heading = [
      el("h3", "", attemptName(attempt)),
      badge(toneOf(attempt), statusWords(attempt)),
      traceLink(attempt),
    ];
    return new Waterfall([attemptSpan(test, attempt)], heading, { least }).element;
  });
  return el(
    "section",
    { class: "diagnostics", "aria-label": "Diagnostics" },
    el("header", "", el("h2", "", "Diagnostics"), rerunStamp(), el("span", "quiet", CAVEAT)),
    el("h3", "", OUTCOMES[outcome]),
    el(
      "ul",
      "findings",
      sentences.map((text) => el("li", "", sentence(text))),
    ),
    el("div", "side-by-side", waterfalls),
    overlapped &&
      folded(`${count(overlapped.length, "test")} ran at the same time as the failure`, () => testLinks(overlapped)),
    logs && folded(`${count(logs.length, "log message")} of the rerun`, () => logList(logs, origin), true),
    payloads &&
      folded(
        `${count(payloads.length, "payload")} of the rerun`,
        () =>
          lazyList(payloads, 30, (payload, index) => attachmentView(payload, index === payloads.length - 1)).element,
        true,
      ),
  );
}

/**
 * Stands in for the diagnostics of a failure that had no rerun. A note would say why it had none.
 * @param {TestRecord} test
 */
export function rerunAdvice({ attempts, note, tags }) {
  const last = attempts.at(-1);
  const mayRerun = last?.status === "failed" && !last.diagnostic && !note && !tags?.includes("@no-rerun");
  return mayRerun && el("p", "advice quiet", sentence(ADVICE));
}

/** @param {string[]} ids */
function testLinks(ids) {
  const byId = new Map(tests.map((test) => [test.id, test]));
  const links = ids.map((id) => {
    const test = byId.get(id);
    return el("li", "", test ? el("a", { href: testAddress(test) }, test.name) : id);
  });
  return el("ul", "findings", links);
}
