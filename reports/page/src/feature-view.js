// One feature, beside the waterfall of all its tests.

import { el } from "./dom.js";
import { featureSpans } from "./spans.js";
import { STATUSES, badge, testTone } from "./status.js";
import { story } from "./story.js";
import { number } from "./words.js";

/** @import { Feature } from "./report.js" */

/** @param {Feature} feature */
export function featureView(feature) {
  const badges = STATUSES.map((status) => {
    const total = feature.tests.filter((test) => testTone(test) === status).length;
    return total > 0 && badge(status, `${number(total)} ${status}`);
  });
  const title = el(
    "div",
    "",
    el("p", "crumbs", "Feature"),
    el("h1", "", feature.name || feature.path),
    el("p", "meta", badges, el("span", "", feature.path)),
  );
  const { element } = story(feature, featureSpans(feature), el("h3", "", "Timeline"));
  return el("div", "stack", el("header", "heading", title), element);
}
