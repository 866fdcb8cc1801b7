// A feature as its author wrote it, beside the waterfall of what it did. Picking in one shows the place in the other.

import { el } from "./dom.js";
import { lazyList } from "./lazy.js";
import { descendants } from "./report.js";
import { testAddress } from "./route.js";
import { hasRun, spanTone } from "./spans.js";
import { mark, statusWords, testTone } from "./status.js";
import { linesOf, typeset } from "./syntax.js";
import { Waterfall } from "./waterfall.js";

/** @import { Child } from "./dom.js" */
/** @import { Feature } from "./report.js" */
/** @import { Span } from "./spans.js" */
/** @import { Line } from "./syntax.js" */

const LINE_HEIGHT = 22;
/** Of all that ran at one line, the first of these is what it shows. */
const TELLING = ["failed", "undefined", "passed", "answer", "skipped"];

/**
 * @param {Feature} feature
 * @param {Span[]} roots
 * @param {Child} heading The waterfall's.
 */
export function story(feature, roots, heading) {
  const waterfall = new Waterfall(roots, heading);
  const ran = spansByLine(roots);
  const headings = new Map(feature.tests.map((test) => [test.line, test]));

  /**
   * @param {Line} line
   * @param {number} index
   */
  function drawLine(line, index) {
    const [span, test] = [ran.get(index + 1), headings.get(index + 1)];
    const step = span?.kind ? undefined : span;
    const tone = test ? testTone(test) : step && spanTone(step);
    const view = el(
      test ? "a" : "div",
      { class: `line is-${line.kind} ${span ? `ran ${tone ?? ""}` : ""}`, href: test && testAddress(test) },
      el("span", "number", String(index + 1)),
      tone ? mark(tone, step ? statusWords(step) : tone) : el("span"),
      typeset(line),
    );
    if (test) view.tabIndex = -1;
    else if (step) view.addEventListener("click", () => waterfall.open((other) => other === step));
    return view;
  }

  const lines = lazyList(linesOf(feature, ran), LINE_HEIGHT, drawLine);
  const pane = el("div", { class: "lines", tabindex: 0, role: "group", "aria-label": "Source" }, lines.element);

  /** @param {number} line */
  function scrollToLine(line) {
    const view = lines.row(line - 1);
    const top = view?.offsetTop ?? 0;
    const isInView = top >= pane.scrollTop && top + LINE_HEIGHT * 2 <= pane.scrollTop + pane.clientHeight;
    if (!isInView) {
      const lead = Math.floor(pane.clientHeight / 2 / LINE_HEIGHT);
      pane.scrollTop = line > lead + 1 ? (lines.row(line - 1 - lead)?.offsetTop ?? 0) : 0;
    }
    return view;
  }

  waterfall.onPick = (picked) => {
    let row = picked;
    while (row.parent && (row.span.path || !row.span.line)) row = row.parent;
    pane.querySelector(".picked")?.classList.remove("picked");
    if (row.span.line && !row.span.path) scrollToLine(row.span.line)?.classList.add("picked");
  };
  const [only] = roots.length === 1 ? roots : [];
  const focus = only?.steps?.find((step) => step.failure && !step.path) ?? only;
  requestAnimationFrame(() => pane.querySelector(".picked") ?? scrollToLine(focus?.line ?? 1));

  const title = el("header", "", el("h3", "", "Feature"), el("span", "quiet path", feature.path));
  return { element: el("div", "story", el("div", "card source", title, pane), waterfall.element), waterfall };
}

/** @param {Span[]} roots */
function spansByLine(roots) {
  /** @type {Map<number, Span>} */
  const byLine = new Map();
  /** @param {Span} span */
  const rank = (span) => (hasRun(span) ? TELLING.indexOf(spanTone(span)) : TELLING.length);
  for (const span of descendants(roots)) {
    const other = span.line && byLine.get(span.line);
    if (span.line && !span.path && (!other || rank(span) < rank(other))) byLine.set(span.line, span);
  }
  return byLine;
}
