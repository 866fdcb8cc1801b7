// Runs axe-core on one document: a tab's own, or a frame's.

/** The rules that are about a page as a whole, and so not about a frame in it. */
const PAGE_RULES = ["bypass", "document-title", "html-has-lang", "landmark-one-main", "page-has-heading-one", "region"];

/** @param {() => void} loadAxe */
async function audit(loadAxe) {
  const isFrame = window !== top;
  if (isFrame && innerWidth * innerHeight === 0) return [];
  if (matchMedia("(scripting: none)").matches) {
    // No timer fires in a frame that may run no scripts, and axe-core yields with them.
    const soon = (/** @type {() => void} */ work, delay = 0) => void (delay === 0 && Promise.resolve().then(work));
    Object.assign(globalThis, { setTimeout: soon });
  }
  if (!("axe" in globalThis)) loadAxe();
  const { axe } = /** @type {{ axe: typeof import("axe-core") }} */ (/** @type {unknown} */ (globalThis));
  // Each frame gets an audit of its own, and preloading would send requests that the page did not.
  const { violations } = await axe.run(document, { resultTypes: ["violations"], iframes: false, preload: false });
  const place = isFrame ? ` in the frame ${location.href}` : "";
  return violations
    .filter(({ id }) => !(isFrame && PAGE_RULES.includes(id)))
    .map(({ id, impact, help, helpUrl, nodes }) => ({
      rule: id,
      impact: impact ?? "minor",
      help,
      url: helpUrl,
      elements: nodes.map(({ target }) => target.flat().join(" ") + place),
    }));
}
