// The same scenarios as bare WebDriver requests to chromedriver: the least that any WebDriver library would take.
// Usage: node --experimental-websocket webdriver.js session|context, for a new one of these in each scenario.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { createInterface } from "node:readline";

const driver = spawn("chromedriver", ["--port=0"], { stdio: ["ignore", "pipe", "ignore"] });
process.on("exit", () => driver.kill());
/** @type {string | undefined} */
let port;
for await (const line of createInterface(driver.stdout)) if ((port = /successfully on port (\d+)/.exec(line)?.[1])) break;

/** @param {string} path @param {object} [body] @returns {Promise<any>} */
async function ask(path, body) {
  const request = body ? { method: "POST", body: JSON.stringify(body) } : { method: "DELETE" };
  const answer = await fetch(`http://127.0.0.1:${port}/session${path}`, request);
  if (!answer.ok) throw new Error(await answer.text());
  return /** @type {{ value: unknown }} */ (await answer.json()).value;
}

/** @param {boolean} webSocketUrl whether to speak BiDi too, which alone has contexts */
function open(webSocketUrl) {
  const args = ["--headless", "--disable-gpu", "--disable-quic", "--disable-background-networking"];
  args.push("--disable-component-update", "--disable-sync");
  args.push("--disable-features=SpareRendererForSitePerProcess,WebUIOmniboxAimPopup,WebUIOmniboxPopup");
  if (process.getuid?.() === 0) args.push("--no-sandbox");
  const options = { binary: process.env.BROWSER_PATH, args };
  const alwaysMatch = { webSocketUrl, timeouts: { implicit: 30_000 }, "goog:chromeOptions": options };
  return ask("", { capabilities: { alwaysMatch } });
}

/** @param {string} session @param {string} user */
async function logIn(session, user) {
  const find = async (/** @type {string} */ value) =>
    `/${session}/element/${Object.values(await ask(`/${session}/element`, { using: "xpath", value }))[0]}`;
  await ask(`/${session}/url`, { url: process.env.SITE });
  await ask(`${await find("//input")}/value`, { text: user });
  await ask(`${await find("//button")}/click`, {});
  await find(`//*[text()="Welcome, ${user}"]`);
}

const users = Array.from({ length: 20 }, (_, at) => `user${at}`);

async function inSessions() {
  for (let user; (user = users.pop()); ) {
    const { sessionId } = await open(false);
    await logIn(sessionId, user).finally(() => ask(`/${sessionId}`));
  }
}

async function inContexts() {
  const { sessionId, capabilities } = await open(true);
  try {
    const socket = new WebSocket(capabilities.webSocketUrl);
    await once(socket, "open");
    /** @param {string} method @param {object} params */
    const call = async (method, params) => {
      socket.send(JSON.stringify({ id: 1, method, params }));
      return JSON.parse((await once(socket, "message"))[0].data).result;
    };
    for (let user; (user = users.pop()); ) {
      const { userContext } = await call("browser.createUserContext", {});
      const { context } = await call("browsingContext.create", { type: "tab", userContext });
      await ask(`/${sessionId}/window`, { handle: context });
      await logIn(sessionId, user);
      await call("browser.removeUserContext", { userContext });
    }
  } finally {
    await ask(`/${sessionId}`);
  }
}

await Promise.all(Array.from({ length: availableParallelism() }, process.argv[2] === "session" ? inSessions : inContexts));
console.log("20 passed");
process.exit();
