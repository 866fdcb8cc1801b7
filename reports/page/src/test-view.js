// One test: its verdict, why it failed, its feature beside its waterfall, and its diagnostics.

import { attemptName, diagnosticsView, rerunAdvice, rerunStamp } from "./diagnostics.js";
import { button, el } from "./dom.js";
import { attachmentView, isImage, picture } from "./evidence.js";
import { FAILURE_TITLES, failureView } from "./failure.js";
import { historyView } from "./history.js";
import { icon } from "./icons.js";
import { lazyList } from "./lazy.js";
import { descendants, failuresOf, featureOf, tellingAttempt, timeOf } from "./report.js";
import { featureAddress, traceLink } from "./route.js";
import { attemptSpan } from "./spans.js";
import { badge, mark, statusWords, testTone, toneOf } from "./status.js";
import { story } from "./story.js";
import { duration, sentence } from "./words.js";

/** @import { AttemptRecord, FailureRecord, TestRecord } from "../record.js" */

/**
 * @param {HTMLElement} host
 * @param {TestRecord} test
 * @param {string | null} wanted The id of a span to open.
 */
export function showTest(host, test, wanted) {
  const [feature, body] = [featureOf(test), el("div", "stack")];

  /** @param {AttemptRecord} attempt */
  function showAttempt(attempt) {
    const tabs = test.attempts.map((other) =>
      button(
        { class: "tab", "aria-pressed": String(other === attempt) },
        () => {
          showAttempt(other);
          /** @type {HTMLElement | null} */ (body.querySelector(".tab[aria-pressed=true]"))?.focus();
        },
        mark(toneOf(other), statusWords(other)),
        attemptName(other),
      ),
    );
    const heading = [tabs.length > 1 ? el("div", "tabs", tabs) : el("h3", "", "Timeline"), traceLink(attempt)];
    const { element, waterfall } = story(feature, [attemptSpan(test, attempt)], heading);
    /** @param {string | null | undefined} id */
    const open = (id) => waterfall.open((span) => span.span_id === id);
    const cards = lazyList(failuresOf(attempt), 160, (failure, index) => {
      const finding = index === 0 && attempt.number === test.diagnostics?.compared[0] && test.diagnostics.sentences[0];
      return failureCard(attempt, failure, finding, () => open(failure.span_id));
    });
    cards.element.className = "failures";
    body.replaceChildren(cards.element, element);
    return open;
  }

  const title = el(
    "div",
    "",
    el(
      "p",
      "crumbs",
      el("a", { href: featureAddress(feature) }, feature.name || feature.path),
      test.rule && ` › ${test.rule}`,
    ),
    el("h1", "", test.name || "Unnamed scenario"),
    el(
      "p",
      "meta",
      badge(testTone(test), testTone(test) === test.status || !test.regressions ? testTone(test) : "regressed"),
      [duration(timeOf(test)), `${test.path}:${test.line}`, test.host].map((fact) => fact && el("span", "", fact)),
      test.tags?.map((tag) => el("span", "tag", tag)),
    ),
  );
  const meaning = standing(test);
  const remark = meaning && test.note ? `${meaning} Note: ${test.note}` : meaning || test.note;
  const view = el(
    "div",
    "stack",
    el("header", "heading", title, historyView(test)),
    remark && el("p", `notice ${test.status}`, icon("note"), el("span", "", sentence(remark))),
    test.regressions && regressionsCard(test.regressions),
    body,
    test.diagnostics ? diagnosticsView(test, test.diagnostics) : rerunAdvice(test),
  );
  host.replaceChildren(view);
  const open = showAttempt(tellingAttempt(test));
  if (wanted) open(wanted);
}

/**
 * What a status means for the run, where that is not obvious.
 * @param {TestRecord} test
 */
function standing({ status, fails_run, unchecked, diagnostics }) {
  if (unchecked) return "This test was kept from running, so it is unchecked.";
  if (status === "quarantined") return "This test is in quarantine, so its failure does not fail the run.";
  if (status !== "flaky") return "";
  const how = diagnostics?.outcome === "passed" ? "on its diagnostic rerun" : "on a retry";
  return `This test failed, and then passed ${how}. ${fails_run ? "It still fails the run." : "The run forgives it."}`;
}

/** @param {string[]} regressions */
function regressionsCard(regressions) {
  return el(
    "section",
    { class: "card problem failed", "aria-label": "Regressions" },
    el("header", "", el("h2", "label", "Differs from its baseline")),
    el(
      "ul",
      "findings",
      regressions.map((text) => el("li", "", sentence(text))),
    ),
  );
}

/**
 * @param {AttemptRecord} attempt
 * @param {FailureRecord} failure
 * @param {string | false | undefined} finding What the rerun says of it.
 * @param {() => void} locate
 */
function failureCard(attempt, failure, finding, locate) {
  const nodes = [...descendants(attempt.steps), attempt];
  const screenshot = failure === attempt.failure && nodes.flatMap((node) => node.attachments ?? []).findLast(isImage);
  const own = nodes.find((node) => node.span_id === failure.span_id)?.attachments?.filter((it) => it !== screenshot);
  return el(
    "section",
    {
      class: `card problem ${["undefined", "pending"].includes(failure.kind) ? "undefined" : "failed"}`,
      "aria-label": "Failure",
    },
    el(
      "header",
      "",
      el("h2", "label", FAILURE_TITLES[failure.kind]),
      attempt.diagnostic && rerunStamp(),
      failure.span_id && button("link", locate, "Show in the timeline"),
    ),
    el("div", "beside", failureView(failure), screenshot && picture(screenshot)),
    own?.map((attachment) => attachmentView(attachment, false)),
    finding && el("p", "finding", rerunStamp(), el("span", "", sentence(finding))),
  );
}
