// Runs axe-core, which has been loaded before this.

async function audit() {
  const { axe } = /** @type {{ axe: typeof import("axe-core") }} */ (/** @type {unknown} */ (globalThis));
  // Frames would need axe-core of their own, and preloading would send requests that the page did not.
  const { violations } = await axe.run(document, { resultTypes: ["violations"], iframes: false, preload: false });
  return violations.map(({ id, impact, help, helpUrl, nodes }) => ({
    rule: id,
    impact: impact ?? "minor",
    help,
    url: helpUrl,
    elements: nodes.map(({ target }) => target.flat().join(" ")),
  }));
}
