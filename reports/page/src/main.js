// Puts the page together, and shows what its address names.

import { el, isPlainKey } from "./dom.js";
import { featureView } from "./feature-view.js";
import { overview, verdict } from "./overview.js";
import { features, run, tests } from "./report.js";
import { currentRoute } from "./route.js";
import { Sidebar } from "./sidebar.js";
import { showTest } from "./test-view.js";
import { topBar } from "./top-bar.js";

const sidebar = new Sidebar();
const main = el("main");
/** @type {HTMLElement | undefined} It is kept, with whatever was unfolded in it. */
let overviewElement;

/** @param {boolean} [isShown] */
function showList(isShown) {
  document.body.classList.toggle("listing", isShown);
}

function showRoute() {
  const route = currentRoute();
  const test = tests.find(({ id }) => id === route.get("test"));
  const feature = features.get(route.get("feature") ?? "");
  showList(false);
  scrollTo(0, 0);
  sidebar.point(test ?? feature);
  if (test) showTest(main, test, route.get("span"));
  else main.replaceChildren(feature ? featureView(feature) : (overviewElement ??= overview()));
  document.title = [(test ?? feature)?.name, `${verdict()}: ${run.name}`].filter(Boolean).join(" · ");
}

/** @type {Record<string, () => unknown>} */
const SHORTCUTS = {
  "/": () => {
    showList(true);
    sidebar.search.select();
    sidebar.search.focus();
  },
  j: () => sidebar.step(1),
  k: () => sidebar.step(-1),
  o: () => (location.hash = ""),
  t: () => /** @type {HTMLElement | null} */ (main.querySelector(".row[tabindex='0']"))?.focus(),
  "?": () => document.getElementById("keys")?.togglePopover(),
};

addEventListener("keydown", (event) => {
  const shortcut = event.target !== sidebar.search && isPlainKey(event) && SHORTCUTS[event.key];
  if (!shortcut) return;
  event.preventDefault();
  shortcut();
});
addEventListener("hashchange", showRoute);
// A link to what is shown already changes no address, and must still put the list away.
addEventListener("click", ({ target }) => target instanceof Element && target.closest("a") && showList(false));
document.body.replaceChildren(topBar(showList.bind(null, undefined)), sidebar.element, main);
showRoute();
