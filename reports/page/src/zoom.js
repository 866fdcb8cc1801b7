// The part of a waterfall's time that is in view. Bars place themselves by two CSS variables, so zooming draws no row.

import { el } from "./dom.js";
import { duration } from "./words.js";

const NARROWEST_US = 4;
const CHARACTER_PIXELS = 7;
const DRAG_PIXELS = 5;

export class Zoom {
  ruler = el("div", { class: "ruler", title: "Drag to zoom" });
  #from = 0;
  #width;
  #total;
  #host;

  /**
   * @param {HTMLElement} host The element that holds the ruler and the bars.
   * @param {number} total The whole time, in microseconds.
   */
  constructor(host, total) {
    this.#host = host;
    this.#total = this.#width = Math.max(total, NARROWEST_US);
    this.reset();
    new ResizeObserver(() => this.#drawTicks()).observe(this.ruler);
    host.addEventListener("pointerdown", (event) => this.#drag(event));
    host.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  /**
   * @param {number} from
   * @param {number} width
   */
  show(from, width) {
    this.#width = Math.min(Math.max(width, NARROWEST_US), this.#total);
    this.#from = Math.min(Math.max(from, 0), this.#total - this.#width);
    this.#host.style.setProperty("--from", String(this.#from));
    this.#host.style.setProperty("--width", String(this.#width));
    this.#host.classList.toggle("zoomed", this.#width < this.#total);
    this.#drawTicks();
  }

  reset() {
    this.show(0, this.#total);
  }

  /**
   * @param {number} factor Below 1 zooms in.
   * @param {number} [time] What stays in place; the middle if it is not in view.
   */
  scale(factor, time = -1) {
    const share = (time - this.#from) / this.#width;
    const fixed = share >= 0 && share <= 1 ? share : 0.5;
    const width = Math.max(this.#width * factor, NARROWEST_US);
    this.show(this.#from + (this.#width - width) * fixed, width);
  }

  /** @param {number} share How far, as a part of what is in view. */
  pan(share) {
    this.show(this.#from + this.#width * share, this.#width);
  }

  /** @param {MouseEvent} event */
  #timeAt({ clientX }) {
    const { left, width } = this.ruler.getBoundingClientRect();
    return this.#from + this.#width * Math.min(Math.max((clientX - left) / width, 0), 1);
  }

  #drawTicks() {
    if (!this.ruler.clientWidth) return;
    // Far into a long run, ticks differ only in their later digits, and need the room for them.
    const digits = 3 + Math.ceil(Math.log10((this.#from + this.#width) / this.#width));
    const least = Math.max((this.#width * (digits + 4) * CHARACTER_PIXELS) / this.ruler.clientWidth, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((it) => it * power >= least) ?? 10);

    const first = Math.ceil(this.#from / step) * step;
    // A label needs room to its right.
    const last = this.#from + this.#width - least * 0.6;
    const times = Array.from({ length: (last - first) / step + 1 }, (_, at) => first + at * step);
    this.ruler.replaceChildren(
      ...times.map((time) => el("span", { style: `--start: ${time}` }, time ? duration(time, digits) : "0")),
    );
    this.#host.style.setProperty("--tick", `${(step / this.#width) * this.ruler.clientWidth}px`);
    this.#host.style.setProperty("--first-tick", `${((first - this.#from) / this.#width) * this.ruler.clientWidth}px`);
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY) && this.#width < this.#total;
    if (!isOnTime(event) || !(event.ctrlKey || event.metaKey || isSideways)) return;
    event.preventDefault();
    if (isSideways) this.pan(event.deltaX / this.ruler.clientWidth);
    else this.scale(Math.exp(Math.min(Math.max(event.deltaY / 100, -0.4), 0.4)), this.#timeAt(event));
  }

  /** @param {PointerEvent} down */
  #drag(down) {
    if (down.button !== 0 || !isOnTime(down)) return;
    const [brush, dragging, anchor] = [el("div", "brush"), new AbortController(), this.#timeAt(down)];
    const { signal } = dragging;
    signal.addEventListener("abort", () => brush.remove());

    /** @param {PointerEvent} event */
    const move = (event) => {
      if (!brush.isConnected && Math.abs(event.clientX - down.clientX) < DRAG_PIXELS) return;
      // Captured, the pointer's release is no click on a row.
      this.#host.setPointerCapture(event.pointerId);
      const [ruler, host] = [this.ruler.getBoundingClientRect(), this.#host.getBoundingClientRect()];
      const x = Math.min(Math.max(event.clientX, ruler.left), ruler.right);
      brush.style.cssText = `left: ${Math.min(x, down.clientX) - host.left}px; width: ${Math.abs(x - down.clientX)}px`;
      this.#host.append(brush);
    };
    /** @param {PointerEvent} event */
    const release = (event) => {
      const time = this.#timeAt(event);
      if (brush.isConnected) this.show(Math.min(anchor, time), Math.abs(time - anchor));
      dragging.abort();
    };
    addEventListener("pointermove", move, { signal });
    addEventListener("pointerup", release, { signal });
    addEventListener("pointercancel", () => dragging.abort(), { signal });
  }
}

/** @param {Event} event */
function isOnTime({ target }) {
  return target instanceof Element && target.closest(".track, .ruler") !== null;
}
