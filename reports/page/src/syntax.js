// Tells the lines of a feature apart, only to set them in type. What ran is known from the run; the rest is a guess.

import { el } from "./dom.js";

/** @import { Feature } from "./report.js" */
/** @import { Span } from "./spans.js" */
/** @typedef {{ kind: "heading" | "step" | "prose" | "data" | "tags" | "comment", keyword: string, text: string }} Line */

const HEADING = /^\s*(#+ )?(Feature|Rule|Backgrounds?|Scenario( Outline| Template)?|Scenarios|Examples?|Activity):/;
const KEYWORD = /^\s*([*-] )?(Given|When|Then|And|But|waypoint) |^\s*\* /;
const FENCE = /^\s*("""|```)/;
const LITERAL = /("[^"]*"|\{[^{}"]*\}|<[^<>\s]+>|\b\d+(?:\.\d+)?\b)/;

/**
 * @param {Feature} feature
 * @param {Map<number, Span>} ran What ran at each line.
 * @returns {Line[]}
 */
export function linesOf(feature, ran) {
  const names = new Set([feature.name, ...feature.tests.flatMap((test) => [test.name, test.rule])]);
  let [fence, isActivity] = ["", false];
  return feature.source
    .trimEnd()
    .split(/\r?\n/)
    .map((text, index) => {
      /** @type {(kind: Line["kind"], keyword?: string) => Line} */
      const line = (kind, keyword = "") => ({ kind, keyword, text: text.slice(keyword.length) });
      const [span, start, delimiter] = [ran.get(index + 1), text.trimStart(), FENCE.exec(text)?.[1]];
      const [indent, label] = [text.slice(0, text.length - start.length), text.slice(0, text.indexOf(":") + 1)];
      if (span && !span.kind) {
        return line(
          "step",
          span.keyword && start.startsWith(span.keyword) ? indent + span.keyword : KEYWORD.exec(text)?.[0],
        );
      }
      if (fence || delimiter) {
        fence = fence === delimiter ? "" : fence || (delimiter ?? "");
        return line("data");
      }
      if (
        HEADING.test(text) ||
        (label && start[0] !== "#" && names.has(text.slice(label.length).trim() || undefined))
      ) {
        isActivity = label.endsWith("Activity:");
        return line("heading", label);
      }
      if (start[0] === "|") return line("data");
      if (start[0] === "@") return line("tags");
      if (start[0] === "#") return line("comment");
      const mayBeBare = isActivity || feature.dialect === "narrative";
      const isStep = span?.kind !== "prose" && (KEYWORD.test(text) || (mayBeBare && /^\p{Ll}/u.test(start)));
      return isStep ? line("step", KEYWORD.exec(text)?.[0]) : line("prose");
    });
}

/** @param {Line} line */
export function typeset({ kind, keyword, text }) {
  const parts = kind === "step" ? text.split(LITERAL) : [text];
  const indent = /^\s*/.exec(keyword || text)?.[0].replaceAll("\t", "  ").length ?? 0;
  if (!keyword) parts[0] = parts[0]?.trimStart() ?? "";
  return el(
    "span",
    { class: "text", style: `--indent: ${Math.min(indent, 24)}` },
    keyword && el("b", "", keyword.trimStart()),
    parts.map((part, index) => (index % 2 ? el("span", "literal", part) : part)),
  );
}
