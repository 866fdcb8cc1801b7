// Reads the page as a user meets it: through open shadow roots, and without what is not rendered.
// The scripts of this folder are joined into one function, which runs apart from the page's own scripts.

/** @typedef {Document | Element} Scope */

/** @param {string | null | undefined} text */
const tidy = (text) =>
  (text ?? "")
    .replace(/[\u200b\u00ad]/g, "")
    .replace(/\s+/g, " ")
    .trim();

/** Cuts between words, so that no part of a secret is left for the masker to miss.
 * @param {string} text @param {number} length */
const shorten = (text, length) => (text.length > length ? `${text.slice(0, length).replace(/\S*$/, "")}…` : text);

/** @param {Scope} scope @returns {Element[]} */
const childrenOf = (scope) => [...scope.children, ...(("shadowRoot" in scope && scope.shadowRoot?.children) || [])];

/** @param {Element} element @returns {Element | null} */
const parentOf = ({ parentNode, parentElement }) =>
  parentNode instanceof ShadowRoot ? parentNode.host : parentElement;

/** The element, and those that it is shown in. @param {Element | null} element */
function ancestry(element) {
  const all = [];
  for (let at = element; at; at = at.assignedSlot ?? parentOf(at)) all.push(at);
  return all;
}

/** Each element under any of `scopes`, once. @param {Scope[]} scopes */
function descendants(scopes) {
  /** @type {Set<Element>} */
  const all = new Set();
  /** @param {Element} element */
  const visit = (element) => void (all.has(element) || (all.add(element), childrenOf(element).forEach(visit)));
  scopes.flatMap(childrenOf).forEach(visit);
  return [...all];
}

/** @param {Element} element @returns {boolean} */
function isRendered(element) {
  if (element.checkVisibility({ visibilityProperty: true })) return true;
  const parent = parentOf(element);
  const hasNoBox = element.matches("option, optgroup") || getComputedStyle(element).display === "contents";
  return hasNoBox && parent !== null && isRendered(parent);
}

/** @param {Element} element @returns {boolean} */
function isVisible(element) {
  const { width, height } = element.getBoundingClientRect();
  const passesThrough = () => getComputedStyle(element).display === "contents" && childrenOf(element).some(isVisible);
  return isRendered(element) && ((width > 0 && height > 0) || passesThrough());
}

/** Such an element can be clicked, as styled checkboxes are, but not read. @param {Element} element */
const isTransparent = (element) => element.checkVisibility() && !element.checkVisibility({ opacityProperty: true });

/** Makes a reader of elements' text, which reads each node once.
 * @param {boolean} visibleOnly @param {(element: Element) => boolean} [isLeftOut] */
function textReader(visibleOnly, isLeftOut) {
  /** @type {Map<Node, string>} */
  const known = new Map();
  /** @param {Element} element @returns {string} */
  function read(element) {
    if (element.matches("head, script, style, noscript") || isLeftOut?.(element)) return "";
    const showsOwn = !visibleOnly || (isRendered(element) && !element.matches("details:not([open])"));
    if (element.matches("input:is([type=button], [type=submit], [type=reset])")) {
      return showsOwn ? (element.getAttribute("value") ?? "") : "";
    }
    const nodes = [...element.childNodes, ...(element.shadowRoot?.childNodes ?? [])];
    const parts = nodes.map((node) =>
      node instanceof Element ? textOf(node) : showsOwn && node instanceof Text ? node.data : "",
    );
    return parts.join("");
  }
  /** @param {Element} element */
  function textOf(element) {
    const text = known.get(element) ?? read(element);
    known.set(element, text);
    return text;
  }
  return textOf;
}

/** @param {Element} element */
const textIn = (element) => tidy(textReader(false)(element));

/** What names a field, in the order that counts for its accessible name. @param {Element} element */
function labelsOf(element) {
  const root = /** @type {Document} */ (element.getRootNode());
  const referred = element
    .getAttribute("aria-labelledby")
    ?.split(/\s+/)
    .flatMap((id) => root.getElementById(id) ?? []);
  /** @param {Node} node @returns {string} */
  const besides = (node) => {
    if (node === element) return "";
    return node.contains(element) ? [...node.childNodes].map(besides).join("") : (node.textContent ?? "");
  };
  const field = /** @type {HTMLInputElement} */ (element);
  const labels = [...(field.labels ?? [])].map(besides);
  return [referred?.map(textIn).join(" "), element.getAttribute("aria-label"), ...labels].map(tidy).filter(Boolean);
}

/** The elements that have a role without saying so. The first that fits counts. */
const IMPLICIT_ROLES = Object.entries({
  article: "article",
  banner: "header:not(:is(article, aside, main, nav, section) *)",
  button: "button, input:is([type=button], [type=submit], [type=reset], [type=image], [type=file])",
  cell: "td",
  checkbox: "input[type=checkbox]",
  listbox: "select:is([multiple], [size]:not([size='0'], [size='1']))",
  combobox: "select, input[list]",
  complementary: "aside",
  contentinfo: "footer:not(:is(article, aside, main, nav, section) *)",
  dialog: "dialog",
  figure: "figure",
  form: "form",
  group: "details, fieldset, optgroup",
  heading: "h1, h2, h3, h4, h5, h6",
  img: "img:not([alt=''])",
  link: "a[href], area[href]",
  list: "ul, ol, menu",
  listitem: "li",
  main: "main",
  navigation: "nav",
  option: "option",
  paragraph: "p",
  progressbar: "progress",
  radio: "input[type=radio]",
  region: "section:is([aria-label], [aria-labelledby])",
  row: "tr",
  rowheader: "th[scope=row]",
  columnheader: "th",
  search: "search",
  searchbox: "input[type=search]",
  separator: "hr",
  slider: "input[type=range]",
  spinbutton: "input[type=number]",
  status: "output",
  table: "table",
  textbox: "textarea, input:not([type=hidden])",
});

/** @param {Element} element */
const roleOf = (element) =>
  element.getAttribute("role")?.trim().split(/\s+/)[0] || IMPLICIT_ROLES.find(([, css]) => element.matches(css))?.[0];

/** @param {Element} element */
function nameOf(element) {
  const text = element.matches("select, textarea") ? "" : textIn(element);
  const alt = element.getAttribute("alt") ?? element.querySelector("[alt]")?.getAttribute("alt");
  const names = [...labelsOf(element), text, alt, element.getAttribute("title"), element.getAttribute("placeholder")];
  return tidy(names.find(Boolean));
}

/** @param {Element} element */
function describe(element) {
  const attributes = ["id", "data-testid", "name", "type", "class"].filter((name) => element.getAttribute(name));
  const shown = attributes.slice(0, 2).map((name) => ` ${name}="${shorten(tidy(element.getAttribute(name)), 40)}"`);
  return `<${element.localName}${shown.join("")}>${shorten(textIn(element), 40)}`;
}
