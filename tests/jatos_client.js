/** Stands in for the part of jatos.js that the player uses. It makes the same requests, and fails in the same ways. */

(() => {
  const run = location.pathname.split("/").at(-3);
  const cookie = document.cookie.split("; ").find((row) => row.includes(run));
  const facts = Object.fromEntries(new URLSearchParams(cookie.slice(cookie.indexOf("=") + 1)));
  const awaitedReplies = new Map();
  let session = {};
  let version = null;
  let channel;
  let patchesSent = 0;
  let isShutOut = false;
  let onPatch = () => {};

  async function request(url, options) {
    if (isShutOut) {
      throw new Error("This study run is invalid.");
    }
    const response = await fetch(url, options);
    if (response.status !== 200) {
      throw new Error(`${url} failed: ${response.status}`);
    }
    return response;
  }

  function receive(message) {
    session = message.data ?? session;
    version = message.version ?? version;
    isShutOut ||= message.action === "CLOSED";
    for (const { op, path, value } of message.patches ?? []) {
      if (op === "remove") {
        delete session[path.slice(1)];
      } else {
        session[path.slice(1)] = value;
      }
      onPatch();
    }
    awaitedReplies.get(message.id)?.(message.action);
  }

  async function sendPatch(patch) {
    if (isShutOut || channel.readyState !== WebSocket.OPEN) {
      throw new Error("No open batch channel.");
    }
    const id = patchesSent++;
    const versioning = jatos.batchSessionVersioning;
    channel.send(JSON.stringify({ action: "SESSION", id, patches: [patch], version, versioning }));
    const action = await new Promise((resolve) => awaitedReplies.set(id, resolve));
    if (action !== "SESSION_ACK") {
      throw new Error("Batch session update failed");
    }
  }

  async function start() {
    jatos.urlQueryParameters = (await (await request("initData")).json()).urlQueryParameters;
    channel = new WebSocket(`ws://${location.host}${facts.urlBasePath}publix/${run}/batch/open`);
    await new Promise((resolve) => {
      channel.onclose = resolve;
      channel.onmessage = (event) => resolve(receive(JSON.parse(event.data)));
    });
  }

  window.jatos = {
    ...facts,
    batchSessionVersioning: true,
    onLoad: (callback) => started.then(callback, callback), // jatos.js calls back even if it could not start.
    onBatchSession(callback) {
      onPatch = callback;
    },
    appendResultData: (text) => request("resultData", { method: "POST", body: text }),
    endStudyWithoutRedirect: (successful) => request(`../end?successful=${successful}`),
    batchSession: {
      getAll: () => structuredClone(session),
      add: (path, value) => sendPatch({ op: "add", path, value }),
      remove: (path) => sendPatch({ op: "remove", path }),
    },
  };
  const started = start();
})();
