// The usual set-up: one browser for each worker, and a new context for each scenario.
import { After, AfterAll, Before, BeforeAll, Given, setDefaultTimeout, Then, When } from "@cucumber/cucumber";
import { chromium } from "playwright-core";

/** @type {import("playwright-core").Browser} */
let browser;
/** @type {import("playwright-core").Page} */
let page;

setDefaultTimeout(60_000);
BeforeAll(async () => void (browser = await chromium.launch({ executablePath: process.env.BROWSER_PATH })));
AfterAll(() => browser.close());
Before(async () => void (page = await browser.newPage()));
After(() => page.close());

Given("I go to the site webpage", async () => void (await page.goto(String(process.env.SITE))));
When("I input {string} for {string}", (text, label) => page.getByLabel(label, { exact: true }).fill(text));
When("I click {string}", (text) => page.getByText(text, { exact: true }).click());
Then("I should see {string}", (text) => page.getByText(text).waitFor());
