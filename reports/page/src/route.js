// Addresses within the page, and out of it to a trace.

import { el } from "./dom.js";
import { icon } from "./icons.js";

/** @import { AttemptRecord, TestRecord } from "../record.js" */

/**
 * @param {TestRecord} test
 * @param {string} [span] The id of a span to open.
 */
export function testAddress(test, span) {
  return `#${new URLSearchParams({ test: test.id, ...(span && { span }) })}`;
}

/** @param {{ key: string }} feature */
export function featureAddress({ key }) {
  return `#${new URLSearchParams({ feature: key })}`;
}

export function currentRoute() {
  return new URLSearchParams(location.hash.slice(1));
}

/**
 * A saved run may come from anywhere, so only a web address becomes a link.
 * @param {AttemptRecord} attempt
 */
export function traceLink({ trace_url: href }) {
  const attributes = { class: "button", href, target: "_blank", rel: "noreferrer" };
  return /^https?:\/\//.test(href ?? "") && el("a", attributes, "Open trace", icon("external"));
}
