// Selectors: CSS and XPath, and the additions to them that Playwright's users write.

/** Why a command cannot succeed. Unless it has a `fault`, it may yet. */
class Refusal {
  /** @param {string} why @param {{ help?: string[], fault?: "ambiguous" | "misuse" }} [more] */
  constructor(why, { help = [], fault } = {}) {
    Object.assign(this, { why, help, fault });
  }
}

/** Splits at `separator`, which is sticky, outside quotes and brackets. Separators stay, in the odd places.
 * @param {string} text @param {RegExp} separator */
function splitOutside(text, separator) {
  const parts = [];
  let [start, depth, quote] = [0, 0, ""];
  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at);
    separator.lastIndex = at;
    const found = depth === 0 && !quote && separator.exec(text)?.[0];
    if (found) {
      parts.push(text.slice(start, at), found.trim());
      start = at + found.length;
      at = start - 1;
    } else if (char === "\\") at++;
    else if (quote) quote = char === quote ? "" : quote;
    else if (`"'`.includes(char)) quote = char;
    else depth += Number("([".includes(char)) - Number(")]".includes(char));
  }
  return [...parts, text.slice(start)];
}

/** @param {string} text @param {RegExp} separator */
const partsOf = (text, separator) => splitOutside(text, separator).filter((_, at) => at % 2 === 0);

/** @param {string} text */
const unquote = (text) => /^(["'])(.*)\1$/s.exec(text)?.[2]?.replace(/\\(.)/g, "$1") ?? text;

/** @typedef {(text: string) => boolean} Test */

/** @param {string} wanted @returns {Test} */
const equalTo = (wanted) => (text) => text === tidy(wanted);

/** @param {string} wanted @returns {Test} */
const containing = (wanted) => (text) => text.toLowerCase().includes(tidy(wanted).toLowerCase());

/** `"whole text"`, `/pattern/` or `any part`. @param {string} written @returns {Test} */
function textTest(written) {
  const [, pattern, flags] = /^\/(.+)\/([imsu]*)$/.exec(written) ?? [];
  if (pattern) return (text) => new RegExp(pattern, flags).test(text);
  return unquote(written) === written ? containing(written) : equalTo(unquote(written));
}

/** The innermost elements whose text passes, with or without what is hidden in them or in their children.
 * @param {Element[]} elements @param {Test} test */
function withText(elements, test) {
  const readers = [textReader(false), textReader(true)];
  /** @param {Element} element */
  const ownTexts = (element) => [...element.childNodes].flatMap((node) => (node instanceof Text ? node.data : []));
  /** @param {Element} element */
  const passes = (element) =>
    !element.matches("head, head *, script, style, noscript") &&
    [...readers.map((read) => read(element)), ownTexts(element).join("")].some((text) => test(tidy(text)));
  return elements.filter((element) => passes(element) && !childrenOf(element).some(passes));
}

/** @param {Element[]} elements @param {string} compound such as `li.open:has-text("Tea")` */
function matching(elements, compound) {
  const [css = "", ...rest] = splitOutside(compound, /:(?=visible\b|has-text\(|text\(|text-is\()/y);
  const own = rest
    .filter((_, at) => at % 2)
    .map((part) => /^([\w-]+)(?:\(("[^]*?"|'[^]*?'|[^)]*)\))?(.*)$/s.exec(part) ?? []);
  const plain = css + own.map(([, , , after]) => after).join("") || "*";
  // With nothing to try it on, a faulty selector would only seem not to match.
  document.documentElement.matches(plain);
  return own.reduce(
    (kept, [, name, argument = ""]) => {
      const test = (name === "text-is" ? equalTo : containing)(unquote(argument));
      if (name === "visible") return kept.filter(isVisible);
      return name === "has-text" ? kept.filter((element) => test(textIn(element))) : withText(kept, test);
    },
    elements.filter((element) => element.matches(plain)),
  );
}

/** @param {Scope[]} scopes @param {string} combinator @returns {Element[]} */
function related(scopes, combinator) {
  if (!combinator) return descendants(scopes);
  if (combinator === ">") return scopes.flatMap(childrenOf);
  /** @type {Set<Element>} */
  const later = new Set();
  for (const scope of scopes) {
    let next = scope instanceof Element ? scope.nextElementSibling : null;
    for (; next && !later.has(next); next = combinator === "~" ? next.nextElementSibling : null) later.add(next);
  }
  return [...later];
}

/** Takes each combinator itself, since the browser's own matching stops at shadow roots.
 * @param {Scope[]} scopes @param {string} list */
function byCss(scopes, list) {
  const found = partsOf(list, /,/y).flatMap((selector) => {
    const parts = splitOutside(selector.trim().replace(/^:scope\b\s*/, ""), /\s*[>+~]\s*|\s+/y);
    if (!parts.at(-1)) throw new SyntaxError("it ends too soon");
    return parts.reduce(
      (kept, part, at) => (at % 2 || !part ? kept : matching(related(kept, parts[at - 1] ?? ""), part)),
      scopes,
    );
  });
  const wanted = new Set(found);
  return descendants([document]).filter((element) => wanted.has(element));
}

/** @param {Scope} scope @param {string} path */
function byXPath(scope, path) {
  const relative = scope === document ? path : path.replace(/^\(*(?=\/)/, "$&.");
  const found = document.evaluate(relative, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  const nodes = Array.from({ length: found.snapshotLength }, (_, at) => found.snapshotItem(at));
  return nodes.flatMap((node) => (node instanceof Element ? node : (node?.parentElement ?? [])));
}

/** @param {Scope[]} scopes @param {string} written such as `button[name="Pay"]` */
function byRole(scopes, written) {
  const [, role, name] = /^([\w-]+)(?:\[name=(.+?)(?:(?<=["'])\s?[is])?\])?$/.exec(written.trim()) ?? [];
  if (!role) throw new SyntaxError('a role is written like button or button[name="Pay"]');
  const all = descendants(scopes).filter((element) => roleOf(element) === role);
  if (name === undefined) return all;
  return all.filter((element) =>
    (/["'] ?i\]$/.test(written) ? containing(unquote(name)) : textTest(name))(nameOf(element)),
  );
}

/** @param {Scope[]} scopes @param {string} part one link of a chain that `>>` joins @returns {Scope[]} */
function follow(scopes, part) {
  const implied = /^(\(*\/\/|\/html|\.\.)/.test(part) ? "xpath" : unquote(part) === part ? "css" : "text";
  const [, engine = implied, body = part] = /^([\w-]+)\s*=\s*(.*)$/s.exec(part) ?? [];
  if (engine === "css") return byCss(scopes, body);
  if (engine === "xpath") return [...new Set(scopes.flatMap((scope) => byXPath(scope, body)))];
  if (engine === "text") return withText([...new Set([...elementsOf(scopes), ...descendants(scopes)])], textTest(body));
  if (engine === "role") return byRole(scopes, body);
  if (engine === "nth" && /^-?\d+$/.test(body)) return elementsOf([scopes.at(Number(body))]);
  if (engine === "visible") return elementsOf(scopes).filter((element) => String(isVisible(element)) === body);
  if (!/^(id|data-test(-?id)?)$/.test(engine)) throw new SyntaxError(`${part} is not a kind of selector`);
  return descendants(scopes).filter((element) => element.getAttribute(engine) === unquote(body));
}

/** @param {(Scope | undefined)[]} scopes */
const elementsOf = (scopes) => scopes.filter((scope) => scope instanceof Element);

/** @param {Scope} scope @param {string} selector */
function select(scope, selector) {
  try {
    return elementsOf(partsOf(selector.trim(), /\s*>>\s*/y).reduce(follow, [scope]));
  } catch (error) {
    const why = String(error instanceof Error ? error.message : error).replace(/^Failed to execute .*?: /, "");
    throw new Refusal(`\`${selector}\` is not a selector: ${why}`, { fault: "misuse" });
  }
}
