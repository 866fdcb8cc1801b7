// The whole run: its verdict, what went wrong, and where its time went.

import { rerunStamp } from "./diagnostics.js";
import { button, el, section } from "./dom.js";
import { logList } from "./evidence.js";
import { failureView } from "./failure.js";
import { icon } from "./icons.js";
import { ending, featureOf, features, run, tellingAttempt, tests, troubled } from "./report.js";
import { featureAddress, testAddress } from "./route.js";
import { slowestView } from "./slowest.js";
import { featureSpans, groupSpan, hookSpans, inOrder } from "./spans.js";
import { STATUSES, badge, testTone } from "./status.js";
import { Waterfall } from "./waterfall.js";
import { count, duration, moment, number, sentence } from "./words.js";

/** @import { TestRecord } from "../record.js" */

const PROBLEMS_AT_ONCE = 20;
/** The timeline of a run this small starts unfolded to its tests, and comes before the slowest steps. */
const FEW_TESTS = 30;

/** The exit code is the verdict: a run can fail although every test passed. */
export function verdict() {
  if (ending.exit_code === 0) return run.dry_run ? "Dry run" : "Passed";
  return ending.exit_code > 128 ? "Interrupted" : "Failed";
}

export function overview() {
  const { errors, notes, logs } = ending;
  return el(
    "div",
    "stack overview",
    summaryView(),
    errors.length > 0 &&
      section(
        "Errors",
        errors.map((error) => el("div", "card problem failed", failureView(error))),
      ),
    troubled.length > 0 && section("Needs attention", el("div", "card troubles", troubleList(0))),
    notes &&
      section(
        "Notes",
        notes.map((note) => el("p", "notice", icon("note"), el("span", "", sentence(note)))),
      ),
    tests.length <= FEW_TESTS && runTimeline(),
    slowestView(),
    logs && section("Logs of the run", logList(logs, run.start_us)),
    tests.length > FEW_TESTS && runTimeline(),
  );
}

function summaryView() {
  const { summary, exit_code } = ending;
  const present = STATUSES.filter((status) => summary[status] > 0);
  const failing = tests.filter((test) => test.fails_run).length;
  const headline = failing
    ? `${number(failing)} of ${count(tests.length, "test")} ${failing === 1 ? "fails" : "fail"} the run`
    : `${verdict()}: ${exit_code ? count(ending.errors.length, "error") : count(tests.length, "test")}`;
  const details = [
    moment(run.start_us),
    run.host,
    run.profile && `profile ${run.profile}`,
    run.commit && `commit ${run.commit.slice(0, 8)}`,
    run.shard && `shard ${run.shard.index} of ${run.shard.count}`,
    run.merged_from && `merged from ${count(run.merged_from.length, "run")}`,
    `exit code ${exit_code}`,
    `haibun ${run.haibun}`,
  ];
  /** @type {(value: string, label: string, tone?: string) => HTMLElement} */
  const figure = (value, label, tone = "") => el("div", `figure ${tone}`, el("b", "", value), label);
  return el(
    "header",
    "summary",
    el("h1", "", headline),
    el(
      "p",
      "meta",
      details.map((detail) => detail && el("span", "", detail)),
    ),
    el(
      "div",
      "card",
      el(
        "div",
        "figures",
        present.map((status) => figure(number(summary[status]), status, status)),
        figure(duration(summary.duration_ms * 1e3), "to run", "apart"),
        summary.rerun_ms > 0 && figure(duration(summary.rerun_ms * 1e3), "in reruns"),
      ),
      el(
        "div",
        "shares",
        present.map((status) => el("i", { class: status, style: `flex-grow: ${summary[status]}` })),
      ),
    ),
  );
}

/**
 * @param {number} from
 * @returns {HTMLElement[]}
 */
function troubleList(from) {
  const to = from + PROBLEMS_AT_ONCE;
  function showMore() {
    const next = troubleList(to);
    more.replaceWith(...next);
    next[0]?.focus();
  }
  const more = button("link", showMore, `Show more (${number(troubled.length - to)} left)`);
  return [...troubled.slice(from, to).map(troubleView), ...(to < troubled.length ? [more] : [])];
}

/** @param {TestRecord} test */
function troubleView(test) {
  const { failure } = tellingAttempt(test);
  const [step, finding] = [failure?.chain?.at(-1), test.diagnostics?.sentences[0]];
  const values = typeof failure?.expected === "string" ? ` (expected ${failure.expected}, got ${failure.actual})` : "";
  const reason = failure ? failure.message + values : (test.regressions?.[0] ?? test.note);
  return el(
    "a",
    { href: testAddress(test) },
    el("p", "title", badge(testTone(test)), el("b", "", test.name), el("span", "quiet", featureOf(test).name)),
    step && el("p", "step text", step.name),
    reason && el("p", "reason", sentence(reason.slice(0, 1000))),
    finding && el("p", "finding", rerunStamp(), el("span", "", sentence(finding))),
  );
}

function runTimeline() {
  const groups = [...features.values()]
    .map((feature) => groupSpan(feature.name || feature.path, () => featureAddress(feature), featureSpans(feature)))
    .filter((group) => group.steps?.length);
  const roots = inOrder([...hookSpans(), ...groups]);
  const unfolded = tests.length <= FEW_TESTS ? groups : [];
  const heading = el("h3", "", `${count(groups.length, "feature")}, ${count(tests.length, "test")}`);
  return roots.length > 0 && section("Timeline", new Waterfall(roots, heading, { unfolded }).element);
}
