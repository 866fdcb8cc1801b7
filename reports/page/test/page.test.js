// The page, used as a reader would use it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { amended, runFeatures, visit } from "./harness.js";

/** @import { Locator, Page } from "playwright-core" */
/** @import { RunRecord } from "../record.js" */

const FAILING = "Ordering the wrong tea";
const PASSING = "Filling the basket";
const MARKUP = "</script><img src=x onerror=alert(1)>";
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const sample = runFeatures(1);

/** @type {(page: Page) => Promise<string[]>} */
const listed = (page) => page.locator(".item.test .text").allTextContents();
/** @type {(page: Page) => Promise<string[]>} */
const spanNames = (page) => page.locator(".story .row .text").allTextContents();
/** @type {(page: Page, name: string) => Locator} */
const row = (page, name) => page.locator(".story .row", { hasText: name }).first();
/** @type {(page: Page, name: string) => Promise<void>} */
const heading = (page, name) => page.getByRole("heading", { level: 1, name, exact: true }).waitFor();
/** @type {(span: Locator) => Promise<number>} */
const barWidth = (span) => span.locator(".bar").evaluate((bar) => bar.clientWidth);
/** @type {(run: RunRecord, name: string) => RunRecord["tests"][number]} */
const named = (run, name) => run.tests.find((it) => it.name === name) ?? assert.fail(name);

/** @type {(page: Page, name: string) => Promise<void>} */
async function openTest(page, name) {
  await page.getByRole("navigation").getByTitle(name, { exact: true }).first().click();
  await heading(page, name);
}

/** @type {(span: Locator) => Promise<boolean>} */
async function isRed(span) {
  const colour = await span.locator(".mark").evaluate((mark) => getComputedStyle(mark).color);
  const [red = 0, green = 0] = colour.match(/\d+/g)?.map(Number) ?? [];
  return red > green * 2;
}

test("failures come first, and lead to their cause", async (t) => {
  const page = await visit(t, sample);
  await heading(page, "4 of 6 tests fail the run");
  assert.deepEqual((await listed(page)).slice(0, 3), [FAILING, "Paying by card", "Wrapping a gift"]);

  await page.getByRole("region", { name: "Needs attention" }).getByRole("link").first().click();
  const failure = page.getByRole("region", { name: "Failure" });
  assert.match(await failure.locator(".expected mark").innerText(), /^Sencha$/);
  assert.match(await failure.locator(".actual mark").innerText(), /^Assam$/);
  assert.match(await failure.locator(".chain").innerText(), /basket.feature:21[^]*basket.feature:10/);
  await failure.getByRole("button", { name: "Show in the timeline" }).click();
  assert.equal(await page.locator(".detail .title").innerText(), 'variable tea is "Sencha"');
  assert.equal(await page.locator(".line.picked .number").innerText(), "10");
});

test("a waterfall folds and unfolds, and only real failures are red", async (t) => {
  const page = await visit(t, sample);
  await openTest(page, FAILING);
  await page.locator(".story").getByTitle("Fold all", { exact: true }).click();
  const top = [FAILING, "Given ensure Basket is full", "When Order is right", 'Then set paid to "yes"'];
  assert.deepEqual(await spanNames(page), top);
  await row(page, "Order is right").locator(".twisty").click();
  assert.deepEqual(await spanNames(page), top.toSpliced(3, 0, 'variable tea is "Sencha"'));

  await page.locator(".story").getByTitle("Unfold all").click();
  await row(page, "variable basket exists").getByRole("img", { name: "did not hold" }).waitFor();
  assert.equal(await isRed(row(page, "variable basket exists")), false);
  assert.equal(await isRed(row(page, '"Sencha"')), true);
  assert.equal(await row(page, "set paid").locator(".time").innerText(), "not run");
});

test("a drag zooms in, and a button shows the whole again", async (t) => {
  const page = await visit(t, sample);
  await openTest(page, PASSING);
  const [ticks, ruler] = [page.locator(".ruler span"), await page.locator(".ruler").boundingBox()];
  assert.ok(ruler);
  const whole = await ticks.allTextContents();
  assert.equal(whole[0], "0");
  await page.mouse.move(ruler.x + ruler.width * 0.6, ruler.y + 40);
  await page.mouse.down();
  await page.mouse.move(ruler.x + ruler.width * 0.7, ruler.y + 40, { steps: 3 });
  await page.mouse.up();
  assert.notEqual(await ticks.first().innerText(), "0");
  assert.equal(await page.locator(".detail").count(), 0);
  await page.getByTitle("Show the whole time").click();
  assert.deepEqual(await ticks.allTextContents(), whole);
});

test("search and filters narrow the list", async (t) => {
  const page = await visit(t, sample);
  const searches = { "@smoke": [PASSING], "OOLONG crates": ["Loading"], '"in silk"': ["Wrapping a gift"], coffee: [] };
  for (const [query, expected] of Object.entries(searches)) {
    await page.getByRole("searchbox").fill(query);
    assert.deepEqual(await listed(page), expected);
  }
  await page.getByRole("searchbox").fill("");
  await page.getByRole("button", { name: "2 passed" }).click();
  assert.deepEqual(await listed(page), [PASSING, "Loading"]);
  await page.getByRole("button", { name: "2 failed" }).click();
  await page.getByRole("searchbox").fill("basket");
  assert.deepEqual(await listed(page), [FAILING, "Paying by card", PASSING]);
  assert.equal(await page.getByRole("status").innerText(), "3 of 6 tests");
});

test("markup in a run is text", async (t) => {
  const page = await visit(t, sample);
  await openTest(page, "<script>alert(1)</script>");
  assert.deepEqual(await spanNames(page), ["<script>alert(1)</script>", `Given ${MARKUP}`]);
  assert.equal(await page.locator(".line.is-step .text").innerText(), `Given ${MARKUP}`);
  assert.equal(await page.locator(".crumbs").innerText(), "<b>Markup</b> <!-- is text");
  assert.equal(await page.locator("img, script").count(), 0);
});

test("the page's policy refuses markup and images from elsewhere", async (t) => {
  const page = await visit(t, sample);
  await assert.rejects(page.evaluate("document.body.innerHTML = '<i>'"), /TrustedHTML/);
  const refused = await page.evaluate(() => {
    new Image().src = "beside.png";
    return new Promise((done) =>
      addEventListener("securitypolicyviolation", (it) => it.blockedURI === "file" && done(it.violatedDirective)),
    );
  });
  assert.equal(refused, "img-src");
  for (const event of ["console", "request"]) page.removeAllListeners(event);
  page.faults.length = 0;
});

test("a feature reads as it was written, but for its secrets", async (t) => {
  const page = await visit(t, sample);
  await page.getByRole("navigation").getByTitle("Voyage").click();
  await heading(page, "Voyage");
  const written = readFileSync(new URL("project/features/voyage.feature", import.meta.url), "utf8")
    .trim()
    .split("\n");
  const shown = await page.locator(".line .text").allTextContents();
  assert.deepEqual(shown.toSpliced(5, 1), written.toSpliced(5, 1));
  assert.equal(await page.locator(".line.is-prose", { hasText: "." }).count(), 1);
  assert.doesNotMatch(readFileSync(sample, "utf8"), /darjeeling/);
  await page.locator(".line", { hasText: "not variable storm" }).click();
  assert.equal(await page.locator(".detail .title").innerText(), "not variable storm exists");
});

test("diagnostics are marked as the rerun's, with the attempts side by side", async (t) => {
  const page = await visit(t, sample);
  await openTest(page, FAILING);
  const diagnostics = page.getByRole("region", { name: "Diagnostics" });
  assert.match(await diagnostics.innerText(), /from the rerun[^]*It failed the same way both times/);
  const attempts = diagnostics.locator(".waterfall");
  assert.deepEqual(await attempts.locator("h3").allTextContents(), ["Attempt 1", "Rerun (attempt 2)"]);
  const [left, right] = await Promise.all([attempts.first().boundingBox(), attempts.last().boundingBox()]);
  assert.ok(left && right && left.y === right.y && left.x + left.width <= right.x);
  await attempts.last().locator(".row", { hasText: "ensure Basket is full" }).click();
  assert.match(await attempts.last().locator(".detail").innerText(), /variables[^]*Assam/);

  await openTest(page, PASSING);
  assert.equal(await diagnostics.count(), 0);
  const link = await page.getByRole("link", { name: "Open trace" }).getAttribute("href");
  assert.match(link ?? "", /^http:\/\/localhost:16686\/trace\/[0-9a-f]{32}$/);
});

test("the slowest step leads to its span, at an address that can be shared", async (t) => {
  const page = await visit(t, sample);
  await page.getByRole("region", { name: "Slowest steps" }).getByRole("link", { name: "pause for 0.2s" }).click();
  await heading(page, PASSING);
  await page.reload();
  assert.equal(await page.locator(".detail .title").innerText(), "When pause for 0.2s");
  await page.goBack();
  await heading(page, "4 of 6 tests fail the run");
});

test("the keyboard is enough", async (t) => {
  const page = await visit(t, sample);
  await page.keyboard.type("jjk");
  await heading(page, FAILING);
  await page.keyboard.type("/filling");
  await page.keyboard.press("Enter");
  await heading(page, PASSING);
  for (const key of ["t", "ArrowDown", "ArrowLeft", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  assert.equal((await spanNames(page)).length, 4);
  assert.equal(await page.locator(".detail .title").innerText(), "When pause for 0.2s");
  const before = await barWidth(row(page, "variable tea"));
  await page.keyboard.press("End");
  await page.keyboard.press("z");
  assert.ok((await barWidth(row(page, "variable tea"))) > before);
});

test("it fits a phone, and follows and switches the theme", async (t) => {
  const page = await visit(t, sample, { viewport: { width: 360, height: 740 }, hasTouch: true, colorScheme: "dark" });
  const pageWidth = () => page.evaluate(() => document.documentElement.scrollWidth);
  const brightness = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
  assert.equal(await pageWidth(), 360);
  await page.getByRole("button", { name: "Tests" }).tap();
  await openTest(page, FAILING);
  assert.equal(await page.getByRole("navigation").isVisible(), false);
  assert.equal(await pageWidth(), 360);
  assert.ok((await brightness()) < 50);
  await page.getByTitle("Switch between light and dark").tap();
  assert.ok((await brightness()) > 200);
});

test("a service's spans and their evidence show in place", async (t) => {
  const path = amended(sample, (run) => {
    const step = named(run, PASSING).attempts[0].steps[1] ?? assert.fail();
    const { start_us, start_us: time_us } = step;
    const span = { kind: /** @type {const} */ ("span"), status: step.status, span_id: "01", start_us, duration_us: 9 };
    const attributes = { "url.full": "http://localhost/tea", "http.response.status_code": 200 };
    step.steps = ["shop", "bank"].map((service) => ({ ...span, name: "GET", service, attributes }));
    step.attributes = { "order.id": "LONG INTEGER" };
    step.logs = [{ time_us, level: "warn", message: "low on \x1b tea" }];
    step.attachments = [
      { time_us, name: "screen.png", media_type: "image/png", base64: true, body: PIXEL },
      { time_us, name: "page.html", media_type: "text/html", base64: true, body: btoa(MARKUP) },
    ];
  });
  const page = await visit(t, path);
  await openTest(page, PASSING);
  assert.deepEqual(await page.locator(".row .service").allTextContents(), ["shop", "bank"]);
  assert.ok((await spanNames(page)).includes("GET /tea → 200"));
  const bars = page.locator(".row.is-service .bar");
  assert.equal(new Set(await bars.evaluateAll((all) => all.map((it) => getComputedStyle(it).background))).size, 2);
  await page.waitForFunction(() => document.querySelector("img")?.naturalWidth === 1);

  await row(page, "pause for").click();
  const detail = await page.locator(".detail").innerText();
  for (const text of ["9007199254740993123", "low on ␛ tea", MARKUP]) assert.ok(detail.includes(text), detail);
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Save").last().click()]);
  assert.equal(readFileSync(await download.path(), "utf8"), MARKUP);
});

test("history, regressions, quarantine, flakiness and notes are shown, and only web links are followed", async (t) => {
  const path = amended(sample, (run) => {
    const [slowed, flaky] = [named(run, PASSING), named(run, "Loading")];
    const past = { start_us: run.run.start_us, duration_us: 5 };
    slowed.history = [
      { ...past, status: "passed" },
      { ...past, status: "failed" },
    ];
    Object.assign(slowed, { fails_run: true, regressions: ["`SELECT` ran 12 times, not once."] });
    Object.assign(named(run, "Paying by card"), { status: "quarantined", fails_run: false });
    flaky.status = "flaky";
    flaky.attempts[0].trace_url = "javascript:alert(1)";
    delete run.run.trace_url;
    run.notes = ["1 file was left out"];
    Object.assign(run.summary, { passed: 1, failed: 1, flaky: 1, quarantined: 1 });
  });
  const page = await visit(t, path);
  assert.match(await page.getByRole("region", { name: "Notes" }).innerText(), /1 file was left out/);
  await openTest(page, PASSING);
  assert.match(await page.getByRole("region", { name: "Regressions" }).innerText(), /SELECT ran 12 times/);
  assert.equal(await page.locator(".history figcaption").innerText(), "Passed 1 of 2 earlier runs");
  await openTest(page, "Paying by card");
  assert.match(await page.locator(".notice").innerText(), /in quarantine, so its failure does not fail the run/);
  await openTest(page, "Loading");
  assert.match(await page.locator(".notice").innerText(), /passed on a retry. The run forgives it/);
  assert.equal(await page.getByRole("link", { name: "Open trace" }).count(), 0);
});

test("a run that checked nothing shows its error, and no pass", async (t) => {
  const page = await visit(
    t,
    runFeatures(2, { typo: 'Feature: Typo\n  Scenario: One\n    Given set a to "b"\n    Gvien x\n' }),
  );
  await heading(page, "Failed: 1 error");
  assert.match(await page.getByRole("region", { name: "Errors" }).innerText(), /typo.feature:4/);
});

test("of thousands of tests and spans, only those in view are drawn", async (t) => {
  const rows = Array.from({ length: 3000 }, (_, at) => `| ${at} |`).join("\n");
  const outline = `Feature: Rows\nScenario Outline: Row <v>\nGiven set a to "<v>"\nExamples:\n| v |\n${rows}\n`;
  const page = await visit(t, runFeatures(0, { outline }));
  await heading(page, "Passed: 3,000 tests");
  await page.getByTitle("Unfold all").click();
  await page.locator(".row").first().click();
  assert.match((await page.locator(".detail a").getAttribute("href")) ?? "", /^#feature=/);
  await page.keyboard.press("End");
  assert.match(await page.locator(".row:focus").innerText(), /set a to/);
  assert.ok((await page.locator(".row, .item").count()) < 1000);
  await page.locator(".items").evaluate((list) => list.scrollTo(0, list.scrollHeight));
  await openTest(page, "Row 2999");
  await page.locator(".line.ran", { hasText: "| 2999 |" }).waitFor({ state: "attached" });
});
