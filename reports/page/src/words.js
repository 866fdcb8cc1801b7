// Numbers, times and sentences, as people read them.

import { el } from "./dom.js";

/**
 * A duration to about three digits.
 * @param {number} microseconds
 */
export function duration(microseconds, digits = 3) {
  /** @param {number} value */
  const rounded = (value) => Number(value.toPrecision(digits));
  if (microseconds < 1e3) return `${rounded(microseconds)} µs`;
  if (microseconds < 1e6) return `${rounded(microseconds / 1e3)} ms`;
  if (microseconds < 60e6) return `${rounded(microseconds / 1e6)} s`;
  const seconds = (microseconds % 60e6) / 1e6;
  return `${Math.floor(microseconds / 60e6)} min ${digits > 3 ? rounded(seconds) : Math.floor(seconds)} s`;
}

/** @param {number} value */
export function number(value) {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * `1 test`, `2 tests`.
 * @param {number} value
 * @param {string} noun
 */
export function count(value, noun) {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/**
 * A date and time in the reader's zone.
 * @param {number} microseconds Since the Unix epoch.
 */
export function moment(microseconds) {
  return new Date(microseconds / 1e3).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/**
 * One of the runner's sentences, with what it puts in backticks set as code.
 * @param {string} text
 */
export function sentence(text) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? el("code", "", part) : part));
}
