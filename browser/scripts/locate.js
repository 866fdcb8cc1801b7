// Finds the one element that a step means, or says what there is instead.

/**
 * @typedef {"string" | "selector" | "text" | "test id" | "label" | "placeholder" | "role" | "title" | "alt text"} By
 * @typedef {{ by: By, value: string }} Target
 * @typedef {object} Order
 * @property {Target} target
 * @property {Target[]} within the containers, outermost first
 * @property {boolean} isLast whether a refusal will be shown, and so is worth explaining
 * @property {string} text what the command is to type, choose or look for
 */

/** @param {string} name @returns {(element: Element) => string[]} */
const attribute = (name) => (element) => (element.hasAttribute(name) ? [tidy(element.getAttribute(name))] : []);

/** What an element answers to, for each way of looking.
 * @type {Record<By, (element: Element) => string[]>} */
const NAMES = {
  string: (element) => [...NAMES.text(element), ...NAMES.label(element), ...NAMES.placeholder(element)],
  selector: ({ id, classList }) => [...(id ? [`#${id}`] : []), ...[...classList].map((name) => `.${name}`)],
  text: (element) => (element.childElementCount < 3 && !element.matches("html, body") ? [textIn(element)] : []),
  "test id": attribute("data-testid"),
  label: labelsOf,
  placeholder: attribute("placeholder"),
  role: (element) => [roleOf(element) ?? ""],
  title: attribute("title"),
  "alt text": attribute("alt"),
};

/** @param {Target} target */
const spell = ({ by, value }) => (by === "selector" ? `\`${value}\`` : `${by === "string" ? "text" : by} "${value}"`);

/** The field that a label, or something in it, stands for. @param {Element} element */
const controlOf = (element) => (isField(element) ? element : (element.closest("label")?.control ?? element));

/** @param {Element} element */
const isField = (element) =>
  element.matches("input, textarea, select") || (element instanceof HTMLElement && element.isContentEditable);

/** @param {Scope} scope @param {Target} target @param {boolean} wantsField @returns {Element[]} */
function findAll(scope, { by, value }, wantsField) {
  if (by === "selector" || by === "role") return select(scope, by === "role" ? `role=${value}` : value);
  const all = descendants([scope]);
  /** @param {By} kind @param {Test} test */
  const named = (kind, test) =>
    kind === "text"
      ? withText([...elementsOf([scope]), ...all], test)
      : all.filter((element) => NAMES[kind](element).some(test));
  if (by === "string") {
    // A plain name is the text of what is clicked, but the label of what is filled in.
    const texts = named("text", equalTo(value));
    const fields = () => [...named("label", equalTo(value)), ...named("placeholder", equalTo(value))];
    const first = wantsField ? [...fields(), ...texts.map(controlOf)].filter(isField) : texts;
    return first.length > 0 ? first : [...texts, ...fields()];
  }
  const exact = named(by, equalTo(value));
  return exact.length > 0 || by === "test id" ? exact : named(by, containing(value));
}

/** The share of pairs of letters that two texts have in common. @param {string} a @param {string} b */
function likeness(a, b) {
  const pairs = (/** @type {string} */ text) =>
    new Set([...` ${text.toLowerCase()} `.matchAll(/(?=(..))/g)].map((found) => found[1]));
  const [ours, theirs] = [pairs(a), pairs(b)];
  return (2 * [...ours].filter((pair) => theirs.has(pair)).length) / (ours.size + theirs.size);
}

/** @param {string[]} names @param {string} wanted */
function nearest(names, wanted) {
  const scored = [...new Set(names)]
    .filter((name) => name && name.length < 200)
    .map((name) => ({ name, score: likeness(name, wanted) }));
  const near = scored
    .filter(({ score }) => score >= 0.35)
    .sort((a, b) => b.score - a.score)
    .slice(0, 3);
  return near.length > 0 ? [`near matches: ${near.map(({ name }) => `"${name}"`).join(", ")}`] : [];
}

/** @param {Scope} scope @param {Target} target */
function insteadOf(scope, { by, value }) {
  const help = nearest(descendants([scope]).filter(isVisible).flatMap(NAMES[by]), value);
  const looksLikeSelector = by === "string" && /^([#.[]|\(*\/\/|[\w-]+[=[#]|\w+\.\w)/.test(value);
  return looksLikeSelector
    ? [...help, "a plain value is a text; for a selector, `set NAME as page-locator to ...` first"]
    : help;
}

/** Of several matches, the hidden ones do not count.
 * @param {Order} order @param {{ wantsField?: boolean, mayBeHidden?: boolean }} [options] @returns {Element} */
function locate(order, { wantsField = false, mayBeHidden = false } = {}) {
  const { target, within, isLast } = order;
  const scope = scopeOf(order);
  const all = [
    ...new Set(findAll(scope, target, wantsField).map((element) => (wantsField ? controlOf(element) : element))),
  ];
  const visible = all.filter(isVisible);
  const found = visible.length > 0 || !mayBeHidden ? visible : all;
  const what = [target, ...within.toReversed()].map(spell).join(" in ");
  if (found.length > 1) {
    const listed = found.slice(0, 5).map(describe).join(", ") + (found.length > 5 ? ", …" : "");
    const help = ['narrow it with `in CONTAINER, ...`, a `page-role` such as button[name="Pay"], or a `page-locator`'];
    throw new Refusal(`${what} is ambiguous: it matches ${found.length} elements: ${listed}`, {
      fault: "ambiguous",
      help,
    });
  }
  if (found[0]) return found[0];
  if (all[0]) throw new Refusal(`${what} is there, but hidden: ${describe(all[0])}`);
  throw new Refusal(`nothing matches ${what}`, { help: isLast ? insteadOf(scope, target) : [] });
}

/** @param {Order} order @returns {Scope} */
function scopeOf(order) {
  const target = order.within.at(-1);
  return target ? locate({ ...order, target, within: order.within.slice(0, -1) }, { mayBeHidden: true }) : document;
}
