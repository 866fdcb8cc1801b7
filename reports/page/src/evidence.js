// What a step leaves behind: attributes, logs, snapshots and attachments.

import { button, el, facts, folded } from "./dom.js";
import { lazyList } from "./lazy.js";
import { count, duration, number } from "./words.js";

/** @import { AttachmentRecord, LogRecord, SnapshotRecord } from "../record.js" */

const IMAGE = /^image\/[\w.+-]+/;
const TEXT = /^text\/|json|xml|yaml|javascript/;
const SHOWN_CHARACTERS = 50_000;

/**
 * A block of text. Laying out megabytes would freeze the page, so the rest waits to be asked for.
 * @param {string} text
 */
export function textBlock(text) {
  const block = el("pre", { class: "block", tabindex: 0 }, text.slice(0, SHOWN_CHARACTERS));
  const showAll = () => block.replaceWith(el("pre", { class: "block", tabindex: 0 }, text));
  if (text.length > SHOWN_CHARACTERS)
    block.append("\n", button("button", showAll, `Show all ${count(text.length, "character")}`));
  return block;
}

/** @param {Record<string, unknown>} values */
export function valueTable(values) {
  /** @param {unknown} value */
  const shown = (value) => (typeof value === "string" && value ? value : JSON.stringify(value, null, 2));
  return facts(Object.entries(values).map(([name, value]) => [name, shown(value)]));
}

/**
 * @param {LogRecord[]} logs
 * @param {number} origin The time to count from.
 */
export function logList(logs, origin) {
  /** @param {LogRecord} log */
  const draw = ({ time_us, level, target, message }) =>
    el(
      "div",
      "log",
      el("span", "quiet", `+${duration(Math.max(0, time_us - origin))}`),
      el("span", `level ${level}`, level),
      el("span", "", target && el("span", "quiet", `${target} `), message),
    );
  return el("div", { class: "block logs", tabindex: 0 }, lazyList(logs, 20, draw).element);
}

/** @param {SnapshotRecord} snapshot */
export function snapshotView({ source, checkpoint, state }) {
  const title = [el("b", "", source), checkpoint && el("span", "quiet", `at checkpoint ${checkpoint}`)];
  return folded(title, () => textBlock(JSON.stringify(state, null, 2)), source === "variables");
}

/** @param {AttachmentRecord} attachment */
export function isImage(attachment) {
  return IMAGE.test(attachment.media_type);
}

/**
 * An image that a click enlarges. As an `img`, even an SVG can run and fetch nothing.
 * @param {AttachmentRecord} attachment
 */
export function picture({ name, media_type, base64, body }) {
  const src = `data:${IMAGE.exec(media_type)?.[0]}${base64 ? `;base64,${body}` : `,${encodeURIComponent(body)}`}`;
  const image = () => el("img", { src, alt: name || "An attached image" });
  function enlarge() {
    const dialog = el("dialog", "enlarged", image());
    dialog.addEventListener("click", () => dialog.close());
    dialog.addEventListener("close", () => dialog.remove());
    document.body.append(dialog);
    dialog.showModal();
  }
  return button({ class: "picture", title: "Enlarge" }, enlarge, image());
}

/** @param {AttachmentRecord} attachment */
export function attachmentView(attachment, isOpen = true) {
  const { name, media_type, base64, body } = attachment;
  const bytes = () => (base64 ? Uint8Array.from(atob(body), (it) => it.charCodeAt(0)) : new TextEncoder().encode(body));
  function save() {
    // Not its own type: an attached page must never open with this page's origin.
    const href = URL.createObjectURL(new Blob([bytes()], { type: "application/octet-stream" }));
    el("a", { href, download: name || "attachment" }).click();
  }
  function preview() {
    if (isImage(attachment)) return picture(attachment);
    if (!base64) return textBlock(body);
    if (TEXT.test(media_type)) return textBlock(new TextDecoder().decode(bytes()));
    return el("p", "quiet", `${number(bytes().length)} bytes`);
  }
  const title = [el("b", "", name || "Attachment"), el("span", "quiet", media_type)];
  return folded(title, () => el("div", "attachment", preview(), button("button save", save, "Save")), isOpen);
}
