// One row of a waterfall: its name, its bar and its time.

import { el } from "./dom.js";
import { icon } from "./icons.js";
import { childrenOf, hasRun, spanTone } from "./spans.js";
import { mark, statusWords } from "./status.js";
import { count, duration } from "./words.js";

/** @import { Span } from "./spans.js" */
/** @typedef {{ span: Span, depth: number, parent?: Row, file?: string }} Row */

const HUES = [300, 195, 115, 335, 230, 60];
/** @type {Map<string, number>} */
const serviceHues = new Map();

/**
 * Gives a service the same colour all over the page, and never that of a failure.
 * @param {string} service
 */
function hueOf(service) {
  if (!serviceHues.has(service)) serviceHues.set(service, HUES[serviceHues.size % HUES.length] ?? 0);
  return `--hue: ${serviceHues.get(service)}`;
}

/**
 * @param {Row} row
 * @param {number} origin The time at the waterfall's left edge.
 * @param {boolean} isUnfolded
 */
export function rowView({ span, depth }, origin, isUnfolded) {
  const { service, logs, attachments, duration_us = 0 } = span;
  const [tone, hasChildren] = [spanTone(span), childrenOf(span).length > 0];
  const place = `--start: ${span.start_us - origin}; --time: ${duration_us}`;
  return el(
    "div",
    {
      class: `row ${tone} is-${service ? "service" : (span.kind ?? "step")}`,
      style: `--depth: ${Math.min(depth, 16)}; ${service ? hueOf(service) : ""}`,
      role: "row",
      tabindex: -1,
      "aria-level": depth + 1,
      "aria-expanded": hasChildren && String(isUnfolded),
    },
    el(
      "span",
      { class: "name", role: "gridcell" },
      el("span", hasChildren ? "twisty" : "leaf", hasChildren && icon("chevron")),
      mark(tone, span.tone ?? statusWords(span)),
      service && el("span", "service", service),
      el(
        "span",
        { class: "text", title: span.name },
        span.keyword && el("b", "", span.keyword),
        span.name,
        exchangeHint(span),
      ),
      logs && el("span", { class: "has", title: count(logs.length, "log message") }, icon("log")),
      attachments && el("span", { class: "has", title: count(attachments.length, "attachment") }, icon("attachment")),
    ),
    el("span", { class: "track", role: "gridcell" }, hasRun(span) && el("span", { class: "bar", style: place })),
    el("span", { class: "time", role: "gridcell" }, hasRun(span) ? duration(duration_us) : "not run"),
  );
}

/**
 * By convention a request's span is named by its method alone, so its path and status are added.
 * @param {Span} span
 */
function exchangeHint({ kind, name, attributes }) {
  if (kind !== "span" || !attributes) return undefined;
  const [url, status] = [attributes["url.full"] ?? attributes["url.path"], attributes["http.response.status_code"]];
  const path = typeof url === "string" && !name.includes(" ") ? ` ${url.replace(/^\w+:\/\/[^/]*/, "")}` : "";
  return el("span", "quiet", path, typeof status === "number" && ` → ${status}`);
}

/**
 * Says what the colours among these spans mean.
 * @param {Span[]} spans
 */
export function legend(spans) {
  const services = [...new Set(spans.flatMap((span) => span.service ?? []))];
  /**
   * @param {string} look
   * @param {string} label
   */
  const key = (look, label, style = "") => el("span", { class: `key ${look}`, style }, el("i", "bar"), label);
  return el(
    "div",
    "legend",
    spans.some((span) => spanTone(span) === "answer") && key("answer", "speculative, did not hold"),
    services.map((service) => key("is-service", service, hueOf(service))),
  );
}
