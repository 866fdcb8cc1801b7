// Makes reports with the real binary, and opens them in Chromium.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @import { TestContext } from "node:test" */
/** @import { BrowserContextOptions } from "playwright-core" */
/** @import { RunRecord } from "../record.js" */

const binary = resolve(process.env.HAIBUN ?? assert.fail("set HAIBUN to the path of the haibun binary"));
const scratch = mkdtempSync(join(tmpdir(), "haibun-page-"));
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
});

after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

/**
 * @param {string} cwd
 * @param {number} exitCode
 * @param {string[]} args
 */
function haibun(cwd, exitCode, args) {
  const ran = spawnSync(binary, [...args, "--format=summary", "--format=html:report.html"], { cwd, encoding: "utf8" });
  assert.equal(ran.status, exitCode, ran.stdout + ran.stderr);
  return join(cwd, "report.html");
}

/**
 * Runs features, or else the sample project, and gives the path of the page. The JSON is saved beside it.
 * @param {number} exitCode
 * @param {Record<string, string>} [features] The text of each, by its name.
 */
export function runFeatures(exitCode, features) {
  const base = mkdtempSync(join(scratch, "run-"));
  if (features) mkdirSync(join(base, "features"));
  else cpSync(new URL("project", import.meta.url), base, { recursive: true });
  for (const [name, text] of Object.entries(features ?? {})) {
    writeFileSync(join(base, "features", `${name}.feature`), text);
  }
  return haibun(base, exitCode, ["--format=json:run.json"]);
}

/**
 * The page of a saved run, with what history, a baseline, a service or a browser would have added to it.
 * @param {string} page
 * @param {(run: RunRecord) => void} amend
 */
export function amended(page, amend) {
  const run = JSON.parse(readFileSync(join(page, "../run.json"), "utf8"));
  amend(run);
  const folder = mkdtempSync(join(scratch, "saved-"));
  writeFileSync(join(folder, "run.json"), JSON.stringify(run).replace('"LONG INTEGER"', "9007199254740993123"));
  return haibun(folder, run.exit_code, ["report", "run.json"]);
}

/**
 * Opens a page offline. Its test fails if it logs an error, breaks its policy, opens a dialog or requests anything.
 * @param {TestContext} t
 * @param {string} path
 * @param {BrowserContextOptions} options
 */
export async function visit(t, path, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, offline: true, ...options });
  const address = pathToFileURL(path).href;
  /** @type {string[]} */
  const faults = [];
  page.setDefaultTimeout(15_000);
  page.on("pageerror", (error) => faults.push(String(error.stack)));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => request.url().startsWith(address) || faults.push(`a request: ${request.url()}`));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(address);
  return Object.assign(page, { faults });
}
