// The only way onto the page. Strings become text nodes, so nothing in a run is ever read as markup.

/** @typedef {Node | string | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[]} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

// eslint-disable-next-line no-control-regex -- they are what it is to find
const CONTROL = /[\0-\x08\v\f\x0e-\x1f]|\r(?!\n)/g;
const CONTROL_PICTURES = 0x2400;

/**
 * An element. A `style` is set through the object model, which the page's policy allows.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Attributes} attributes Its class, or all its attributes.
 * @param {...Child} children
 */
export function el(tag, attributes = "", ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (name === "style") element.style.cssText = String(value);
    else if (value || value === 0) element.setAttribute(name, String(value));
  }
  for (const child of children.flat()) {
    if (child) element.append(typeof child === "string" ? child.replace(CONTROL, pictured) : child);
  }
  return element;
}

/** @param {string} control */
function pictured(control) {
  return String.fromCharCode(CONTROL_PICTURES + control.charCodeAt(0));
}

/**
 * @param {string | Attributes} attributes
 * @param {() => void} act
 * @param {...Child} children
 */
export function button(attributes, act, ...children) {
  const element = el("button", attributes, ...children);
  element.addEventListener("click", act);
  return element;
}

/**
 * A titled part of a view.
 * @param {string} title
 * @param {...Child} children
 */
export function section(title, ...children) {
  return el("section", { "aria-label": title }, el("h2", "", title), ...children);
}

/**
 * Content that is made only when it is unfolded.
 * @param {Child} summary
 * @param {() => Node} content
 */
export function folded(summary, content, isOpen = false) {
  const element = el("details", { class: "folded", open: isOpen }, el("summary", "", summary), isOpen && content());
  if (!isOpen) element.addEventListener("toggle", () => element.append(content()), { once: true });
  return element;
}

/**
 * Names with their values. Those without a value are left out.
 * @param {[string, Child][]} pairs
 */
export function facts(pairs) {
  const entries = pairs.flatMap(([name, value]) => (value ? [el("dt", "", name), el("dd", "", value)] : []));
  return el("dl", "facts", entries);
}

/**
 * Whether a key was pressed with no modifier that would make it the browser's.
 * @param {KeyboardEvent} event
 */
export function isPlainKey(event) {
  return !event.ctrlKey && !event.metaKey && !event.altKey;
}
