// What steps ask of the page. Each command makes one try, and is asked again until it succeeds or time is up.

/** What this document remembers between commands. The page's own scripts cannot see it. */
const memory = /** @type {{ endWatch?: () => Promise<string | undefined> }} */ (globalThis);

/** A tab that is not drawn has no frames. */
const nextFrame = () => new Promise((resolve) => void (requestAnimationFrame(resolve), setTimeout(resolve, 250)));

/** @param {number} x @param {number} y */
function elementAt(x, y) {
  let top = document.elementFromPoint(x, y);
  for (let inner; (inner = top?.shadowRoot?.elementFromPoint(x, y)) && inner !== top;) top = inner;
  return top;
}

/** Whether what happens to `top` happens to `element`. @param {Element} element @param {Element | null} top */
function reaches(element, top) {
  const control = element.closest("button, a, [role=button]") ?? element;
  return ancestry(top).some((at) => at === control || (at instanceof HTMLLabelElement && at.control === element));
}

/** A point at which the element is on top. @param {Element} element */
function pointOn(element) {
  const boxes = [element, ...childrenOf(element)].flatMap((part) => [...part.getClientRects()]).slice(0, 8);
  const points = boxes.flatMap(({ left, top, right, bottom }) => {
    const [x, y] = [Math.max(left, 0), Math.max(top, 0)];
    const [width, height] = [Math.min(right, innerWidth) - x, Math.min(bottom, innerHeight) - y];
    return width > 0 && height > 0
      ? [0.5, 0.2, 0.8].map((share) => ({ x: x + width * share, y: y + height * share }))
      : [];
  });
  const point = points.find(({ x, y }) => reaches(element, elementAt(x, y)));
  return { point, cover: points[0] && elementAt(points[0].x, points[0].y) };
}

/** Finds the target anew in each frame, so that one which is rendered again and again can still be acted on.
 * @param {() => Element} find */
async function whenReady(find) {
  const place = (/** @type {Element} */ element) => JSON.stringify(element.getBoundingClientRect());
  let element = find();
  if (!pointOn(element).point) element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  const before = place(element);
  for (let frames = 0; frames < 2; frames++) {
    await nextFrame();
    element = find();
    const isAboutToMove = ancestry(element).some((at) => at.getAnimations().some(({ pending }) => pending));
    if (place(element) !== before || isAboutToMove) throw new Refusal(`${describe(element)} is moving`);
  }
  if (ancestry(controlOf(element)).some((at) => at.matches(":disabled:not(fieldset), [aria-disabled=true]"))) {
    throw new Refusal(`${describe(element)} is disabled`);
  }
  const { point, cover } = pointOn(element);
  if (point) return { element, point };
  throw new Refusal(`${describe(element)} is ${cover ? `covered by ${describe(cover)}` : "outside the window"}`);
}

/** The page may change between aiming and clicking. A click that would land elsewhere is stopped, to be tried again.
 * @param {Element} aimedAt @param {() => Element} find */
function watchClick(aimedAt, find) {
  const watch = new AbortController();
  let [element, pressed, survived] = [aimedAt, aimedAt.matches("iframe"), false];
  /** @type {string | undefined} */
  let miss;
  /** @param {MouseEvent} event */
  const topAt = ({ clientX, clientY }) => elementAt(clientX, clientY);
  /** @param {Element | null} top */
  const missOf = (top) =>
    reaches(element, top) ? undefined : `${top ? describe(top) : "something"} got in the way of the click`;
  /** @param {MouseEvent} event */
  function check(event) {
    if (!event.isTrusted) return;
    if (event.type === "pointerdown") {
      element = element.isConnected ? element : (attempt(find) ?? element);
      pressed = true;
      miss = missOf(elementsOf(/** @type {Scope[]} */ (event.composedPath()))[0] ?? null);
    }
    if (event.type === "pointerup" && survived)
      miss = element.isConnected ? missOf(topAt(event)) : `${describe(element)} was replaced during the click`;
    if (miss) (event.preventDefault(), event.stopImmediatePropagation());
  }
  for (const type of /** @type {const} */ (["pointerdown", "mousedown", "pointerup", "mouseup", "click"])) {
    addEventListener(type, check, { capture: true, signal: watch.signal });
  }
  // An element that removes or covers itself when it is pressed has been clicked.
  addEventListener("mousedown", (event) => (survived = !missOf(topAt(event))), { signal: watch.signal });
  void memory.endWatch?.();
  memory.endWatch = async () => {
    watch.abort();
    return pressed ? miss : "the page did not receive the click";
  };
}

/** @template T @param {() => T} work */
function attempt(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** @param {Element} element @param {string} what */
const misuse = (element, what) => new Refusal(`${describe(element)} is not ${what}`, { fault: "misuse" });

/** @param {Element} element */
function announceChange(element) {
  for (const type of ["input", "change"])
    element.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
}

function focused() {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element;
}

/** Set once a command meets a password field, whatever comes of it. */
let metPassword = false;

/** @template {Element | null} E @param {E} element */
function minding(element) {
  metPassword ||= element?.matches("input:is([type=password], [autocomplete$=password])") ?? false;
  return element;
}

/** @param {Element} element @param {string} text */
function enter(element, text) {
  const isPlain = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
  const takesNoText =
    "select, input:is([type=button], [type=checkbox], [type=file], [type=image], [type=radio], [type=reset], [type=submit])";
  if (!(element instanceof HTMLElement) || !isField(element) || element.matches(takesNoText))
    throw misuse(element, "a field that takes text");
  if (isPlain && element.readOnly) throw new Refusal(`${describe(element)} is read-only`);
  element.focus();
  if (isPlain && /^(color|date|datetime-local|month|number|range|time|week)$/.test(element.type)) {
    element.value = text;
    if (element.value !== text.toLowerCase() && element.value !== text)
      throw new Refusal(`${describe(element)} does not accept "${text}"`);
    return announceChange(element);
  }
  if (isPlain) element.select();
  else getSelection()?.selectAllChildren(element);
  if (!ancestry(element).some((at) => at === focused()))
    throw new Refusal(`${describe(element)} does not take the focus`);
  // Unlike key events, this leaves no moment in which the field could be replaced.
  document.execCommand(text ? "insertText" : "delete", false, text);
}

/** @param {Element} element @param {string} file JSON: a name, a media type and the content in base64 */
function give(element, file) {
  if (!(element instanceof HTMLInputElement) || element.type !== "file") throw misuse(element, "a file input");
  if (element.matches(":disabled")) throw new Refusal(`${describe(element)} is disabled`);
  const { name, type, base64 } = /** @type {{ name: string, type: string, base64: string }} */ (JSON.parse(file));
  const [transfer, binary] = [new DataTransfer(), atob(base64)];
  transfer.items.add(new File([new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at))], name, { type }));
  element.files = transfer.files;
  announceChange(element);
}

/** @type {Record<string, (order: Order, subject: Element) => unknown>} */
const COMMANDS = {
  async aim(order) {
    const find = () => locate(order);
    const { element, point } = await whenReady(find);
    watchClick(element, find);
    return point;
  },
  point: async (order) => (await whenReady(() => locate(order))).point,
  /** Gives a point only if a real click there would reach the target. */
  aimWithForce(order) {
    const element = locate(order, { mayBeHidden: true });
    element.scrollIntoView({ block: "nearest", behavior: "instant" });
    const { point } = pointOn(element);
    if (!point) element.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, composed: true }));
    return point;
  },
  /** Lets the page act on an input, and says if it was a click that missed. */
  async afterInput() {
    const miss = await memory.endWatch?.();
    delete memory.endWatch;
    await new Promise((resolve) => setTimeout(resolve));
    return miss;
  },
  async fill(order) {
    const find = () => locate(order, { wantsField: true });
    minding(locate(order, { wantsField: true, mayBeHidden: true }));
    enter((await whenReady(find)).element, order.text);
  },
  async choose(order) {
    const { element } = await whenReady(() => locate(order, { wantsField: true }));
    if (!(element instanceof HTMLSelectElement)) throw misuse(element, "a <select>");
    const options = [...element.options];
    const option = options.find(({ label }) => tidy(label) === tidy(order.text));
    const help = [`its options are: ${shorten(options.map(({ label }) => `"${tidy(label)}"`).join(", "), 400)}`];
    if (!option) throw new Refusal(`${spell(order.target)} has no option "${order.text}"`, { help });
    if (option.matches(":disabled")) throw new Refusal(`the option "${order.text}" is disabled`);
    element.selectedIndex = option.index;
    announceChange(element);
  },
  upload: (order) => give(locate(order, { wantsField: true, mayBeHidden: true }), order.text),
  answerChooser: (order, input) => give(input, order.text),
  blur: (order) => /** @type {HTMLElement} */ (locate(order, { wantsField: true })).blur(),
  mindFocus: () => void minding(focused()),
  show: (order) => void locate(order),
  exist(order) {
    if (findAll(scopeOf(order), order.target, false).length === 0) locate(order);
  },
  see(order) {
    const scope = scopeOf(order);
    const root = scope instanceof Element ? scope : (document.body ?? document.documentElement);
    if (!root) throw new Refusal("the page is empty");
    // The first has the case and the breaks that styles add; the second has the text of shadow roots.
    const laidOut = root instanceof HTMLElement && isRendered(root) ? root.innerText : "";
    const [wanted, shown] = [tidy(order.text), tidy(textReader(true, isTransparent)(root))];
    // The first also has transparent text, so the second must have the same letters.
    const letters = (/** @type {string} */ text) => text.replaceAll(" ", "").toUpperCase();
    if (shown.includes(wanted) || (tidy(laidOut).includes(wanted) && letters(shown).includes(letters(wanted)))) return;
    const where = order.within.toReversed().map(spell).join(" in ") || "the page";
    if ([textIn(root), tidy(laidOut)].some((text) => text.includes(wanted)))
      throw new Refusal(`"${wanted}" is in ${where}, but hidden`);
    const near = order.isLast ? nearest(laidOut.split("\n").map(tidy), wanted) : [];
    const help = near.length > 0 ? near : [`it shows "${shorten(tidy(laidOut) || shown, 300)}"`];
    throw new Refusal(`${where} does not show "${wanted}"`, { help });
  },
  titleIs({ text }) {
    if (tidy(document.title) !== tidy(text)) throw new Refusal(`the title is "${document.title}", not "${text}"`);
  },
  titleContains({ text }) {
    if (!tidy(document.title).includes(tidy(text))) throw new Refusal(`the title "${document.title}" lacks "${text}"`);
  },
  read(order) {
    const element = minding(locate(order, { mayBeHidden: true }));
    return element.matches("input, textarea")
      ? /** @type {HTMLInputElement} */ (element).value
      : element.textContent?.trim();
  },
  checkBlank(order) {
    if (findAll(scopeOf(order), order.target, false).length === 0) return;
    const element = locate(order, { mayBeHidden: true });
    if (!(element instanceof HTMLCanvasElement)) throw misuse(element, "a <canvas>");
    const { width, height } = element;
    // A copy, since asking the canvas for a context would settle its kind.
    const copy =
      width * height > 0 ? new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true }) : null;
    copy?.drawImage(element, 0, 0);
    if (copy?.getImageData(0, 0, width, height).data.some(Boolean))
      throw new Refusal(`${describe(element)} is not empty`);
  },
  async frame(order) {
    locate(order).scrollIntoView({ block: "nearest", behavior: "instant" });
    await nextFrame();
    const { x, y, width, height } = locate(order).getBoundingClientRect();
    return { x: x + scrollX, y: y + scrollY, width, height, scale: 1 };
  },
  html: () => (document.doctype ? "<!doctype html>\n" : "") + (document.documentElement?.outerHTML ?? ""),
  screen: () => [screen.availWidth, screen.availHeight],
  state: () => ({ path: location.pathname, title: document.title }),
};

/** @param {string} command @param {Order} order @param {Element} subject */
async function run(command, order, subject) {
  try {
    return { value: await COMMANDS[command]?.(order, subject), metPassword };
  } catch (refusal) {
    if (refusal instanceof Refusal) return { ...refusal, metPassword };
    throw refusal;
  }
}
