// Sends each step to the server, and shows its answer. The user's text goes in as text nodes only.
const actions = all("[data-action]");
let state = null;
// Where the reader is: {finding, …}, {row}, or {} for the next row. And where they were before each step.
let place = { finding: 0 };
const earlierPlaces = [];
// A key that is pressed before the answer is on the screen would decide on something unseen.
let isBusy = false;

function addressOf(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== null);
  return `${path}${location.search}&${new URLSearchParams(given)}`;
}

function show(next) {
  const focused = all("#work button").indexOf(document.activeElement);
  const isElsewhere = next.finding?.title !== state?.finding?.title || next.row?.number !== state?.row?.number;
  state = next;
  const { finding, row, judged, real, waiting, elsewhere } = state;
  const findings = state.findings.filter((found) => !found.isList);
  const done = findings.filter((found) => !openIn(found)).length;
  byId("progress").textContent = `${thousands(done)} of ${counted(findings.length, "finding")} decided · ${counted(judged, "verdict")} on rows, ${thousands(real)} real`;
  byId("bar").value = done / Math.max(findings.length, 1);
  byId("waiting").textContent = `${counted(waiting, "flagged row")} left${elsewhere ? `, and ${thousands(elsewhere)} more for a later run` : ""}`;
  byId("to-rows").setAttribute("aria-current", !finding);
  if (byId("changed")) byId("changed").textContent = counted(state.changed, "change");
  byId("finding").hidden = byId("finding-keys").hidden = !finding;
  byId("row").hidden = byId("row-keys").hidden = !row;
  byId("end").hidden = Boolean(finding || row);
  byId("undo").disabled = !state.canUndo;
  showList(state);
  if (finding) showFinding(finding);
  if (row) showRow(row, state);
  place = finding?.place ?? ("row" in place ? place : {});
  if (isElsewhere) scrollTo(0, 0);
  else all("#work button")[focused]?.focus({ preventScroll: true });
}

// `then` gets the server's answer, unless that is an error.
async function ask(address, method, then) {
  if (isBusy) return;
  isBusy = true;
  document.body.ariaBusy = true;
  let fault = "";
  try {
    const answer = await fetch(address, { method });
    if (answer.status === 409) {
      show(await answer.json());
      fault = "That was not done, since another tab had moved on. This is how things stand.";
    } else if (answer.ok) await then(answer);
    else fault = `That was not done. ${await answer.text()}`;
  } catch {
    fault = "odga does not answer. What it has confirmed is safe: run the command again, and open its new address.";
  }
  byId("fault").textContent = fault;
  byId("fault").hidden = !fault;
  if (fault) byId("status").textContent = "";
  document.body.ariaBusy = isBusy = false;
}

async function fetchPlace(wanted) {
  const answer = await fetch(addressOf("state", wanted));
  place = wanted;
  show(await answer.json());
}

function go(wanted) {
  return ask(addressOf("state", wanted), "GET", async (answer) => {
    place = wanted;
    show(await answer.json());
  });
}

// The next finding with something open, after `index`.
function nextOpen(index) {
  const open = [...state.findings.keys()].filter((at) => openIn(state.findings[at]));
  return open.find((at) => at > index) ?? open[0];
}

function step(action, target, done, movesOn = false) {
  const before = place;
  const at = action === "undo" ? (earlierPlaces.at(-1) ?? place) : place;
  return ask(addressOf(`steps/${state.step}/${action}`, { ...at, ...target }), "POST", async (answer) => {
    action === "undo" ? earlierPlaces.pop() : earlierPlaces.push(before);
    place = "row" in target ? {} : at;
    show(await answer.json());
    const finding = nextOpen(action in state.together ? -1 : place.finding);
    if (movesOn && finding !== undefined) await fetchPlace({ finding });
    byId("status").textContent = movesOn && finding === undefined ? `${done} Every finding is decided.` : done;
  });
}

function act(action) {
  if (action === "next") return go({ finding: nextOpen(place.finding) ?? (place.finding + 1) % state.findings.length });
  if (action === "undo") return step(action, {}, "Undone.");
  if (action in state.together) return step(action, {}, `Saved: ${counted(state.together[action], "suggestion")} accepted.`, true);
  if (action === "allow") return step(action, {}, byId("allow").dataset.saved, true);
  if (state.finding) return step(action, {}, `Saved: ${state.finding.title}, ${action}ed.`, true);
  const { number, title } = state.row;
  return step(action, { row: number }, action === "skip" ? `${title} skipped.` : `Saved. ${title}: ${action}.`);
}

for (const key of actions) key.addEventListener("click", (event) => state && event.detail < 2 && act(key.dataset.action));
byId("to-rows").addEventListener("click", () => go({}));

// Space is for scrolling, and a held Enter would go on deciding.
const isDeciding = (target) => target.matches("[data-action], .decider button");
addEventListener("keyup", (event) => event.key === " " && isDeciding(event.target) && event.preventDefault());
addEventListener("keydown", (event) => {
  if (event.key === " " && isDeciding(event.target)) event.target.blur();
  if (event.key === "Enter" && event.repeat) event.preventDefault();
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("textarea")) return;
  // By Shift and not by case, so that Caps Lock does not accept every sure suggestion.
  const key = event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase();
  actions.find((each) => each.dataset.key === key && !each.closest("[hidden]"))?.click();
});

for (const offer of all("[data-file]")) {
  offer.addEventListener("click", () =>
    ask(addressOf(offer.dataset.file), "GET", async (answer) => {
      Object.assign(element("a", ""), { href: URL.createObjectURL(await answer.blob()), download: offer.dataset.name }).click();
      byId("status").textContent = `Downloaded ${offer.dataset.name}.`;
    }),
  );
}
byId("more").addEventListener("click", ({ target }) => target.closest("button") && (byId("more").open = false));

byId("save")?.addEventListener("click", () =>
  ask(addressOf("save"), "POST", () => (byId("status").textContent = byId("save").dataset.saved)),
);

byId("finish").addEventListener("click", () =>
  ask(addressOf("finish"), "POST", () => {
    byId("finished").textContent = `Finished. ${byId("save")?.dataset.saved ?? ""} You can close this page.`;
    byId("finished").hidden = false;
    byId("desk").hidden = byId("ways-out").hidden = true;
    state = null;
  }),
);

ask(addressOf("state"), "GET", async (answer) => {
  state = await answer.json();
  await fetchPlace({ finding: nextOpen(-1) ?? 0 });
});
