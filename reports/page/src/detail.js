// All that is known of one span, shown under its row.

import { el, facts } from "./dom.js";
import { attachmentView, logList, snapshotView, textBlock, valueTable } from "./evidence.js";
import { failureView } from "./failure.js";
import { run } from "./report.js";
import { hasRun, spanTone } from "./spans.js";
import { statusWords } from "./status.js";
import { duration } from "./words.js";

/** @import { Child } from "./dom.js" */
/** @import { Span } from "./spans.js" */

const ANSWER = "This was speculative: it only gave its parent an answer, and failed nothing.";

/**
 * @param {Span} span
 * @param {string | undefined} path The file that it stands in.
 * @param {number} origin The time to count from.
 */
export function spanDetail(span, path, origin) {
  const { failure, table, doc_string, attributes, logs, snapshots, attachments } = span;
  const tone = spanTone(span);
  return el(
    "div",
    { class: `detail ${tone}`, role: "gridcell" },
    el("p", "title", span.keyword, span.name, span.address && el("a", { href: span.address() }, "Open")),
    tone === "answer" && el("p", "quiet", ANSWER),
    failure && failureView({ ...failure, chain: [] }),
    table &&
      el(
        "table",
        "data",
        table.map((row) =>
          el(
            "tr",
            "",
            row.map((cell) => el("td", "", cell)),
          ),
        ),
      ),
    doc_string && textBlock(doc_string),
    facts([
      ["status", span.tone ?? statusWords(span)],
      ["time", hasRun(span) && `${duration(span.duration_us ?? 0)}, from +${duration(span.start_us - origin)}`],
      ["place", span.line ? `${path}:${span.line}` : ""],
      ["definition", definitionsOf(span).join("\n")],
      ["service", span.service],
      ["kind", span.span_kind],
      ["step id", span.id],
      ["trace id", span.trace_id],
      ["span id", span.span_id],
    ]),
    part("Attributes", attributes && valueTable(attributes)),
    part("Logs", logs && logList(logs, origin)),
    part(
      "Attachments",
      attachments?.map((attachment) => attachmentView(attachment)),
    ),
    part("State", snapshots?.map(snapshotView)),
  );
}

/**
 * @param {string} title
 * @param {Child} content
 */
function part(title, content) {
  return content && el("div", "part", el("h4", "label", title), content);
}

/** @param {Span} span */
function definitionsOf({ kind, definitions = [], waypoint }) {
  if (waypoint) return ["a waypoint"];
  return definitions.map((index) => {
    const [hook, step] = [run.hook_definitions?.[index], run.step_definitions?.[index]];
    if (kind === "hook") return hook ? `${hook.path}:${hook.line}` : "";
    return step ? `${step.stepper}.${step.action}${step.built_in ? "" : `, ${step.path}:${step.line}`}` : "";
  });
}
