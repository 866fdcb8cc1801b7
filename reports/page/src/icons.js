// Line drawings on a grid of 16.

const SVG = "http://www.w3.org/2000/svg";
const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5";

const DRAWINGS = {
  passed: "M3.5 8.5l3 3l6-7",
  failed: "M4 4l8 8M12 4l-8 8",
  flaky: "M1.5 9.5l3-4.5l3.5 6l3.5-6l3 4.5",
  quarantined: "M8 1.75l5 2v4c0 3-2 5.2-5 6.5c-3-1.3-5-3.5-5-6.5v-4z",
  skipped: "M4 8h8",
  undefined: "M5.25 5.75a2.75 2.75 0 1 1 4 2.45C8.4 8.65 8 9.2 8 10M8 13v.1",
  answer: "M8 4.75a3.25 3.25 0 1 0 0 6.5a3.25 3.25 0 0 0 0-6.5",
  logo: "M2.5 3.5h11M4.5 8h4.5M8.5 12.5h5",
  chevron: "M6 4l4 4l-4 4",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M10.5 10.5l3.25 3.25",
  theme: `${RING}v12.5M8 5.5l4-2M8 8.5l5.5-2.75M8 11.5l6-3`,
  keys: "M1.75 4h12.5v8h-12.5zM4.5 6.75h.1M8 6.75h.1M11.5 6.75h.1M5.5 9.5h5",
  list: "M2.5 4h11M2.5 8h11M2.5 12h11",
  external: "M6.5 3.5h-3v9h9v-3M9.5 2.5h4v4M13.5 2.5l-6 6",
  unfold: "M5 5.5l3-3l3 3M5 10.5l3 3l3-3",
  fold: "M5 2.5l3 3l3-3M5 13.5l3-3l3 3",
  plus: "M3.5 8h9M8 3.5v9",
  minus: "M3.5 8h9",
  fit: "M2 3.5v9M14 3.5v9M4.5 8h7M6.5 6l-2 2l2 2M9.5 6l2 2l-2 2",
  log: "M3 4.5h10M3 8h10M3 11.5h6",
  attachment: "M4 1.75h5l3.5 3.5v9h-8.5zM9 1.75v3.5h3.5",
  rerun: "M13.25 8a5.25 5.25 0 1 1-1.75-3.9M12 1.5v3h-3",
  note: `${RING}M8 7.5v3.5M8 5v.1`,
};

/** @typedef {keyof typeof DRAWINGS} Drawing */

/** @param {Drawing} name */
export function icon(name) {
  const [svg, path] = [document.createElementNS(SVG, "svg"), document.createElementNS(SVG, "path")];
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", DRAWINGS[name]);
  svg.append(path);
  return svg;
}
