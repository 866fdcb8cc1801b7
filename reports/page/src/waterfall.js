// Nested spans against time, as a tree that folds, zooms and follows the keyboard.

import { spanDetail } from "./detail.js";
import { button, el, isPlainKey } from "./dom.js";
import { isImage, picture } from "./evidence.js";
import { icon } from "./icons.js";
import { lazyList } from "./lazy.js";
import { descendants } from "./report.js";
import { legend, rowView } from "./row.js";
import { childrenOf, extent, spanTone } from "./spans.js";
import { Zoom } from "./zoom.js";

/** @import { Child } from "./dom.js" */
/** @import { Drawing } from "./icons.js" */
/** @import { Row } from "./row.js" */
/** @import { Span } from "./spans.js" */

const ROW_HEIGHT = 26;
/** Up to this many spans start unfolded. Of more, only the way to each failure does. */
const FEW_SPANS = 40;

export class Waterfall {
  /** @type {(row: Row) => void} Called when a row is picked. */
  onPick = () => {};
  #tree = el("div", { class: "tree", role: "treegrid", "aria-label": "Spans" });
  /** @type {Set<Span>} */
  #unfolded;
  /** @type {Set<Span>} */
  #detailed = new Set();
  /** @type {Row[]} */
  #rows = [];
  #list = lazyList(this.#rows, ROW_HEIGHT, () => el("div"));
  #current = 0;
  #roots;
  #origin;
  #zoom;

  /**
   * @param {Span[]} roots
   * @param {Child} heading
   * @param {{ least?: number, unfolded?: Span[] }} options The least time to show, and which of many spans to unfold.
   */
  constructor(roots, heading, { least = 0, unfolded } = {}) {
    const [[start, end], all, chart] = [extent(roots), descendants(roots), el("div", "chart")];
    this.#roots = roots;
    this.#origin = start;
    this.#zoom = new Zoom(chart, Math.max(end - start, least));
    this.#unfolded = new Set(all.length <= FEW_SPANS ? all : (unfolded ?? all.filter(isWorthUnfolding)));
    if (roots.length === 1 && roots[0]) this.#unfolded.add(roots[0]);
    chart.append(el("div", "axis", legend(all), this.#zoom.ruler), this.#tree);

    /** @type {[string, Drawing, () => void][]} */
    const tools = [
      ["Unfold all", "unfold", () => this.#setUnfolded(all)],
      ["Fold all", "fold", () => this.#setUnfolded(roots.length === 1 ? roots : [])],
      ["Zoom in", "plus", () => this.#scale(0.5)],
      ["Zoom out", "minus", () => this.#scale(2)],
      ["Show the whole time", "fit", () => this.#zoom.reset()],
    ];
    const buttons = tools.map(([title, drawing, act]) => button({ class: "tool", title }, act, icon(drawing)));
    this.element = el("div", "card waterfall", el("header", "", heading, el("div", "tools", buttons)), chart);
    this.#tree.addEventListener("keydown", (event) => this.#onKey(event));
    this.#draw();
  }

  /**
   * Unfolds the way to the first span that is wanted, and shows its details.
   * @param {(span: Span) => boolean} isWanted
   */
  open(isWanted) {
    const way = wayTo(this.#roots, isWanted);
    const span = way?.pop();
    if (!way || !span) return;
    way.forEach((ancestor) => this.#unfolded.add(ancestor));
    this.#detailed = new Set([span]);
    this.#draw();
    this.#focus(this.#rows.findIndex((row) => row.span === span));
    this.#list.row(this.#current)?.scrollIntoView({ block: "nearest" });
  }

  /** @param {Span[]} spans */
  #setUnfolded(spans) {
    this.#unfolded = new Set(spans);
    this.#current = 0;
    this.#draw();
  }

  #draw() {
    this.#rows = [];
    this.#addRows(this.#roots);
    this.#list = lazyList(this.#rows, ROW_HEIGHT, (row, index) => this.#entry(row, index));
    this.#tree.replaceChildren(this.#list.element);
    this.#rowElement(this.#current)?.setAttribute("tabindex", "0");
  }

  /**
   * @param {Span[]} spans
   * @param {Row} [parent]
   */
  #addRows(spans, parent) {
    for (const span of spans) {
      const row = { span, parent, depth: parent ? parent.depth + 1 : 0, file: span.file ?? parent?.file };
      this.#rows.push(row);
      if (span.steps && this.#unfolded.has(span)) this.#addRows(childrenOf(span), row);
    }
  }

  /**
   * @param {Row} row
   * @param {number} index
   */
  #entry(row, index) {
    const view = rowView(row, this.#origin, this.#unfolded.has(row.span));
    /** @param {Event} event */
    const isOnTwisty = ({ target }) => target instanceof Element && target.closest(".twisty");
    view.addEventListener("click", (event) =>
      isOnTwisty(event) ? this.#toggleFold(index) : this.#toggleDetail(index),
    );
    view.addEventListener("dblclick", (event) => isOnTwisty(event) || this.#zoomTo(row.span));
    return el("div", { class: "entry", role: "none" }, view, this.#under(row));
  }

  /**
   * What goes under a row: its details, or else its screenshots.
   * @param {Row} row
   */
  #under({ span, file, depth }) {
    const images = span.attachments?.filter(isImage) ?? [];
    const cell = this.#detailed.has(span)
      ? spanDetail(span, span.path ?? file, this.#origin)
      : images.length > 0 &&
        el("div", { class: "pictures", role: "gridcell", style: `--depth: ${depth}` }, images.map(picture));
    return el("div", { role: cell ? "row" : "none" }, cell);
  }

  /** @param {number} index */
  #rowElement(index) {
    return /** @type {HTMLElement | undefined} */ (this.#list.row(index)?.firstElementChild);
  }

  /** @param {number} index */
  #focus(index, preventScroll = false) {
    const [row, element] = [this.#rows[index], this.#rowElement(index)];
    if (!row || !element) return;
    this.#tree.querySelector(".row[tabindex='0']")?.setAttribute("tabindex", "-1");
    this.#current = index;
    element.tabIndex = 0;
    element.focus({ preventScroll });
    this.onPick(row);
  }

  /** @param {number} index */
  #toggleFold(index) {
    const row = this.#rows[index];
    if (!row) return;
    const top = () => this.#rowElement(index)?.getBoundingClientRect().top ?? 0;
    const before = top();
    toggle(this.#unfolded, row.span);
    this.#draw();
    this.#focus(index, true);
    scrollBy(0, top() - before);
  }

  /** @param {number} index */
  #toggleDetail(index) {
    const row = this.#rows[index];
    if (!row) return;
    toggle(this.#detailed, row.span);
    this.#list.row(index)?.lastElementChild?.replaceWith(this.#under(row));
    this.#focus(index, true);
  }

  /** @param {number} factor */
  #scale(factor) {
    const span = this.#rows[this.#current]?.span;
    this.#zoom.scale(factor, span && span.start_us - this.#origin);
  }

  /** @param {Span} span */
  #zoomTo({ start_us, duration_us = 0 }) {
    this.#zoom.show(start_us - this.#origin - duration_us * 0.05, duration_us * 1.1);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const [at, row] = [this.#current, this.#rows[this.#current]];
    if (!row || event.target !== this.#rowElement(at) || !isPlainKey(event)) return;
    const hasChildren = childrenOf(row.span).length > 0;
    const isUnfolded = hasChildren && this.#unfolded.has(row.span);
    const parent = () => this.#rows.findIndex((other) => other === row.parent);
    /** @type {Record<string, () => unknown>} */
    const actions = {
      ArrowDown: () => this.#focus(at + 1),
      ArrowUp: () => this.#focus(at - 1),
      Home: () => this.#focus(0),
      End: () => this.#focus(this.#rows.length - 1),
      ArrowRight: () => (isUnfolded ? this.#focus(at + 1) : hasChildren && this.#toggleFold(at)),
      ArrowLeft: () => (isUnfolded ? this.#toggleFold(at) : this.#focus(parent())),
      Enter: () => this.#toggleDetail(at),
      " ": () => this.#toggleDetail(at),
      "+": () => this.#scale(0.5),
      "=": () => this.#scale(0.5),
      "-": () => this.#scale(2),
      0: () => this.#zoom.reset(),
      z: () => this.#zoomTo(row.span),
      ",": () => this.#zoom.pan(-0.25),
      ".": () => this.#zoom.pan(0.25),
    };
    if (actions[event.key]) event.preventDefault();
    actions[event.key]?.();
  }
}

/** @param {Span} span */
function isWorthUnfolding(span) {
  return span.steps && !["passed", "skipped", "answer"].includes(spanTone(span));
}

/**
 * @param {Span[]} spans
 * @param {(span: Span) => boolean} isWanted
 * @returns {Span[] | undefined} The span that is wanted, after its ancestors.
 */
function wayTo(spans, isWanted) {
  for (const span of spans) {
    const way = isWanted(span) ? [] : wayTo(childrenOf(span), isWanted);
    if (way) return [span, ...way];
  }
  return undefined;
}

/**
 * @param {Set<Span>} set
 * @param {Span} span
 */
function toggle(set, span) {
  if (!set.delete(span)) set.add(span);
}
