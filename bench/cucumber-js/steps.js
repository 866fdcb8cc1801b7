// The benchmark's steps on cucumber-js.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { defineStep, setDefaultTimeout, setWorldConstructor } from "@cucumber/cucumber";

/** The definitions that the suites use. */
const USED = 4;

class Variables {
  /** @type {Map<string, string>} */
  values = new Map();
}

setWorldConstructor(Variables);
setDefaultTimeout(300_000);

/** @type {(this: Variables, name: string, value: string) => void} */
function set(name, value) {
  this.values.set(name, value);
}

/** @type {(this: Variables, name: string, value: string) => void} */
function is(name, value) {
  assert.equal(this.values.get(name), value);
}

/** @type {(this: Variables, count: number, item: string) => void} */
function stock(count, item) {
  this.values.set(item, String(count));
}

defineStep("set {word} to {string}", set);
defineStep("variable {word} is {string}", is);
defineStep("pause for {float}s", (/** @type {number} */ seconds) => sleep(seconds * 1000));
defineStep("spin for {int} ms", (/** @type {number} */ milliseconds) => {
  const end = performance.now() + milliseconds;
  while (performance.now() < end);
});
for (let number = USED; number < Number(process.env.BENCH_DEFINITIONS ?? 50); number++) {
  defineStep(`shelf ${number} holds {int} of {string}`, stock);
}
