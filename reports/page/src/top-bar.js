// The bar at the top: the run's name and verdict, the theme, and the keys.

import { button, el, facts } from "./dom.js";
import { icon } from "./icons.js";
import { verdict } from "./overview.js";
import { ending, run } from "./report.js";
import { badge } from "./status.js";

/** @type {[string, string][]} */
const KEYS = [
  ["/", "Search"],
  ["j k", "Next and previous test"],
  ["o", "Overview"],
  ["t", "Go to the timeline"],
  ["↑ ↓", "Move among spans"],
  ["← →", "Fold and unfold"],
  ["Enter", "Show a span's details"],
  ["+ - 0", "Zoom in, out, and to the whole"],
  ["z", "Zoom to the span"],
  [", .", "Move earlier and later"],
  ["?", "Show these keys"],
];

/** @param {() => void} toggleList Shows or hides the list of tests, on a narrow screen. */
export function topBar(toggleList) {
  const keys = facts(KEYS);
  Object.assign(keys, { id: "keys", popover: "auto" });
  return el(
    "header",
    "top-bar",
    el(
      "a",
      { class: "brand", href: "#", title: "Overview" },
      el("span", "logo", icon("logo")),
      el("b", "text", run.name || "haibun"),
    ),
    badge(ending.exit_code ? "failed" : run.dry_run ? "skipped" : "passed", verdict()),
    el("a", { class: "tab home", href: "#" }, "Overview"),
    el("button", { class: "tool keys", title: "Keys", popovertarget: keys.id }, icon("keys")),
    button({ class: "tool", title: "Switch between light and dark" }, switchTheme, icon("theme")),
    button("button menu", toggleList, icon("list"), "Tests"),
    keys,
  );
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}
