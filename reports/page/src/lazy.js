// Long lists, drawn a block at a time as they are scrolled to.

import { el } from "./dom.js";

const BLOCK = 40;

/**
 * @template Item
 * @param {Item[]} items
 * @param {number} rowHeight An estimate in pixels, which holds the place of rows that are not drawn yet.
 * @param {(item: Item, index: number) => HTMLElement} draw
 */
export function lazyList(items, rowHeight, draw) {
  const blocks = Array.from({ length: Math.ceil(items.length / BLOCK) }, (_, at) =>
    el("div", { role: "none", style: `height: ${Math.min(BLOCK, items.length - at * BLOCK) * rowHeight}px` }),
  );
  const observer = new IntersectionObserver(
    (entries) =>
      entries.forEach((entry) => entry.isIntersecting && fill(blocks.findIndex((it) => it === entry.target))),
    { rootMargin: "100% 0px" },
  );

  /** @param {number} at */
  function fill(at) {
    const block = blocks[at];
    if (block && !block.firstChild) {
      observer.unobserve(block);
      block.style.height = "";
      block.append(...items.slice(at * BLOCK, (at + 1) * BLOCK).map((item, index) => draw(item, at * BLOCK + index)));
    }
    return block;
  }

  blocks.forEach((block) => observer.observe(block));
  fill(0);
  return {
    element: el("div", { role: "none" }, blocks),
    /**
     * The element of an item. Its neighbours are drawn too, so that it stays where it is scrolled to.
     * @param {number} index
     */
    row(index) {
      const at = Math.floor(index / BLOCK);
      [at - 1, at + 1].forEach(fill);
      return /** @type {HTMLElement | undefined} */ (fill(at)?.children[index % BLOCK]);
    },
  };
}
