// The list of tests, failures first, with its search and filters.

import { button, el } from "./dom.js";
import { icon } from "./icons.js";
import { lazyList } from "./lazy.js";
import { features, tests, timeOf, troubled } from "./report.js";
import { featureAddress, testAddress } from "./route.js";
import { matcher } from "./search.js";
import { STATUSES, mark, testTone } from "./status.js";
import { count, duration, number } from "./words.js";

/** @import { TestRecord } from "../record.js" */
/** @import { Feature } from "./report.js" */
/** @typedef {TestRecord | Feature | string} Item A string is a caption. */

const ITEM_HEIGHT = 30;

export class Sidebar {
  search = el("input", { type: "search", placeholder: "Search tests, steps, @tags", "aria-label": "Search" });
  /** @type {Set<string>} */
  #statuses = new Set();
  #tally = el("p", { class: "tally quiet", role: "status" });
  #pane = el("div", "items");
  /** @type {Item[]} */
  #items = [];
  #list = lazyList(this.#items, ITEM_HEIGHT, itemView);
  /** @type {TestRecord | Feature | undefined} */
  #shown;
  /** A troubled test is listed twice, so the item alone does not say where the reader is. */
  #at = -1;

  constructor() {
    const chips = STATUSES.map((status) => this.#chip(status));
    const controls = el(
      "div",
      "controls",
      el("label", "search", icon("search"), this.search),
      el("div", "chips", chips),
    );
    this.element = el("nav", { class: "sidebar", "aria-label": "Tests" }, controls, this.#tally, this.#pane);
    this.search.addEventListener("input", () => this.#filter());
    this.element.addEventListener("keydown", (event) => {
      const opensFirst = event.key === "Enter" && event.target === this.search;
      if (!opensFirst && event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
      event.preventDefault();
      if (event.target === this.search) this.#at = -1;
      this.step(event.key === "ArrowUp" ? -1 : 1)?.focus();
    });
    this.#filter();
  }

  /**
   * Marks what the page shows.
   * @param {TestRecord | Feature | undefined} shown
   */
  point(shown) {
    this.#shown = shown;
    if (this.#items[this.#at] !== shown) this.#at = shown ? this.#items.indexOf(shown) : -1;
    for (const marked of this.#pane.querySelectorAll("[tabindex='0']")) {
      marked.removeAttribute("aria-current");
      marked.setAttribute("tabindex", "-1");
    }
    const link = this.#list.row(this.#at);
    (link ?? this.#pane.querySelector("a"))?.setAttribute("tabindex", "0");
    link?.setAttribute("aria-current", "page");
    link?.scrollIntoView({ block: "nearest" });
  }

  /**
   * Opens the next or the previous test, and gives its link.
   * @param {1 | -1} direction
   */
  step(direction) {
    for (let at = this.#at + direction; at >= 0 && at < this.#items.length; at += direction) {
      const item = this.#items[at];
      if (typeof item !== "object" || !("attempts" in item)) continue;
      this.#at = at;
      this.point(item);
      location.hash = testAddress(item);
      return this.#list.row(at);
    }
    return undefined;
  }

  /** @param {typeof STATUSES[number]} status */
  #chip(status) {
    const total = tests.filter((test) => testTone(test) === status).length;
    const toggle = () => {
      if (!this.#statuses.delete(status)) this.#statuses.add(status);
      chip.setAttribute("aria-pressed", String(this.#statuses.has(status)));
      this.#filter();
    };
    const chip = button(
      { class: `chip ${status}`, "aria-pressed": "false" },
      toggle,
      icon(status),
      `${number(total)} ${status}`,
    );
    return total > 0 && chip;
  }

  #filter() {
    const isFiltered = this.search.value.trim() !== "" || this.#statuses.size > 0;
    const matches = new Set(tests.filter(matcher(this.search.value, this.#statuses)));
    const first = troubled.filter((test) => matches.has(test));
    // A short list of results needs no test twice.
    if (isFiltered) first.forEach((test) => matches.delete(test));
    const rest = [...features.values()].flatMap((feature) => {
      const own = feature.tests.filter((test) => matches.has(test));
      return own.length > 0 ? [feature, ...own] : [];
    });
    this.#items = first.length > 0 ? ["Needs attention", ...first, ...rest] : rest;
    this.#list = lazyList(this.#items, ITEM_HEIGHT, (item, index) => {
      const view = itemView(item);
      view.addEventListener("click", () => (this.#at = index));
      return view;
    });
    this.#tally.textContent = isFiltered
      ? `${number(matches.size + first.length)} of ${count(tests.length, "test")}`
      : "";
    this.#pane.replaceChildren(this.#list.element);
    this.#pane.scrollTop = 0;
    this.point(this.#shown);
  }
}

/** @param {Item} item */
function itemView(item) {
  if (typeof item === "string") return el("p", "item caption label", item);
  const name = item.name || item.path;
  const link = { tabindex: -1, title: name };
  if (!("attempts" in item)) {
    return el("a", { ...link, class: "item group", href: featureAddress(item) }, el("span", "text", name));
  }
  return el(
    "a",
    { ...link, class: "item test", href: testAddress(item) },
    mark(testTone(item)),
    el("span", "text", name),
    item.status !== "skipped" && el("span", "time", duration(timeOf(item))),
  );
}
