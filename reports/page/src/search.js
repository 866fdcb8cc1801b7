// Which tests a search and the status filters leave.

import { descendants, featureOf } from "./report.js";
import { testTone } from "./status.js";

/** @import { TestRecord } from "../record.js" */

/** @type {Map<TestRecord, string>} */
const searchTexts = new Map();

/**
 * Every word or "quoted phrase" must be found, and a word with an `@` must be one of the test's tags, or start one.
 * @param {string} query
 * @param {Set<string>} statuses Any status, if it is empty.
 * @returns {(test: TestRecord) => boolean}
 */
export function matcher(query, statuses) {
  const terms = [...query.toLowerCase().matchAll(/"([^"]+)"|\S+/g)].map(([word, phrase]) => phrase ?? word);
  /** @type {(test: TestRecord, term: string) => boolean | undefined} */
  const has = (test, term) =>
    term[0] === "@" ? test.tags?.some((tag) => tag.toLowerCase().startsWith(term)) : searchText(test).includes(term);
  return (test) => (statuses.size === 0 || statuses.has(testTone(test))) && terms.every((term) => has(test, term));
}

/** @param {TestRecord} test */
function searchText(test) {
  let text = searchTexts.get(test);
  if (text === undefined) {
    const parts = [test.name, test.rule, featureOf(test).name, `${test.path}:${test.line}`, test.tags];
    for (const attempt of test.attempts) {
      parts.push(attempt.trace_id, attempt.failure?.message);
      for (const node of descendants(attempt.steps)) parts.push(node.name);
    }
    text = parts.join("\n").toLowerCase();
    searchTexts.set(test, text);
  }
  return text;
}
