// Tells the lines of a feature apart, only to set them in type. What ran is known from the run; the rest is a guess.

import { el } from "./dom.js";

/** @import { Feature } from "./report.js" */
/** @import { Span } from "./spans.js" */
/** @typedef {{ kind: "heading" | "step" | "prose" | "data" | "tags" | "comment", keyword: string, text: string }} Line */

const HEADING = /^\s*(#+ )?(Feature|Rule|Backgrounds?|Scenario( Outline| Template)?|Scenarios|Examples?|Activity):/;
const TRANSLATED_HEADING = /^\s*[^\s:]+( [^\s:]+){0,3}:/;
const KEYWORDS = ["Given ", "When ", "Then ", "And ", "But ", "waypoint "];
const FENCE = /^\s*("""|```)/;
const LITERAL = /("[^"]*"|\{[^{}"]*\}|<[^<>\s]+>|\b\d+(?:\.\d+)?)/;
/** @type {Record<string, Line["kind"]>} */
const SIGNS = { "|": "data", "@": "tags", "#": "comment" };

/**
 * @param {Feature} feature
 * @param {Map<number, Span>} ran What ran at each line.
 */
export function linesOf({ source, dialect, tests }, ran) {
  const used = tests.flatMap((test) => test.attempts[0].steps.flatMap((step) => step.keyword ?? []));
  const keywords = [...new Set([...KEYWORDS, ...used])].sort((a, b) => b.length - a.length);
  const isTranslated = /^\s*#\s*language:\s*(?!en\b)\w/m.test(source);
  let [fence, isActivity] = ["", false];

  /**
   * @param {string} text
   * @param {number} index
   * @returns {Line}
   */
  function read(text, index) {
    /** @type {(kind: Line["kind"], keywordEnd?: number) => Line} */
    const line = (kind, end = 0) => ({ kind, keyword: text.slice(0, end), text: text.slice(end) });
    const [span, start, delimiter] = [ran.get(index + 1), text.trimStart(), FENCE.exec(text)?.[1]];
    const unbulleted = start.replace(/^[*-] +/, "");
    const keyword = keywords.find((it) => unbulleted.startsWith(it));
    const step = line("step", keyword ? text.length - unbulleted.length + keyword.length : 0);
    const sign = SIGNS[start[0] ?? ""];
    if (span && !span.kind) return step;
    if (fence || delimiter) {
      fence = fence === delimiter ? "" : fence || (delimiter ?? "");
      return line("data");
    }
    if (HEADING.test(text) || (isTranslated && !sign && !keyword && TRANSLATED_HEADING.test(text))) {
      isActivity = start.startsWith("Activity:");
      return line("heading", text.indexOf(":") + 1);
    }
    if (sign) return line(sign);
    const isBareStep = isActivity || dialect === "narrative" ? /^\p{Ll}/u.test(start) : start.startsWith("* ");
    return span?.kind !== "prose" && (keyword || isBareStep) ? step : line("prose");
  }
  return source.trimEnd().split(/\r?\n/).map(read);
}

/** @param {Line} line */
export function typeset({ kind, keyword, text }) {
  const indent = /^\s*/.exec(keyword || text)?.[0].replaceAll("\t", "  ").length ?? 0;
  const rest = keyword ? text : text.trimStart();
  return el(
    "span",
    { class: "text", style: `--indent: ${Math.min(indent, 24)}` },
    keyword && el("b", "", keyword.trimStart()),
    kind === "step" ? rest.split(LITERAL).map((part, index) => (index % 2 ? el("span", "literal", part) : part)) : rest,
  );
}
