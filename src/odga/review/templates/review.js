// Shows what view.py made, and sends each step to the server. The user's text goes in through textContent only.
const actions = [...document.querySelectorAll("[data-action]")];
const withToken = (path) => `${path}${location.search}`;

let state = null;
// A key that is pressed before the next row is on the screen would judge it unseen.
let isBusy = false;

function fillTable(table, { columns, blamed, rows }) {
  const line = (tag, cells) => {
    const row = document.createElement("tr");
    row.append(...cells.map((cell, i) => element(tag, blamed[i] ? "blamed" : "", cell)));
    return row;
  };
  table.replaceChildren();
  table.createTHead().append(line("th", columns));
  table.createTBody().append(...rows.map((cells) => line("td", cells)));
}

function showProgress({ judged, real, recent, waiting, elsewhere }) {
  const more = elsewhere ? `, and ${thousands(elsewhere)} more for a later run` : "";
  byId("progress").textContent = `${counted(judged, "verdict")}, ${thousands(real)} real · ${counted(waiting, "flagged row")} left${more}`;
  byId("bar").value = judged / Math.max(judged + waiting, 1);
  byId("lately").hidden = !recent.length;
  byId("recent").textContent = `Real outliers: ${recent.filter(Boolean).length} of the last ${recent.length}`;
  byId("marks").replaceChildren(...recent.map((isReal) => element("span", isReal ? "real" : "")));
}

function showRow({ title, facts, isFlagged, detail, similar, groupSize, pattern, members }) {
  byId("title").textContent = title;
  byId("flag").textContent = isFlagged ? "flagged" : "not flagged";
  byId("flag").classList.toggle("flagged", isFlagged);
  byId("facts").textContent = facts.join(" · ");
  showRowDetail(detail);
  fillTable(byId("similar"), similar);
  byId("group").hidden = groupSize < 2;
  byId("pattern").textContent = `Its group of ${thousands(groupSize)}: ${pattern}`;
  for (const size of document.querySelectorAll(".size")) size.textContent = thousands(groupSize);
  fillTable(byId("members"), members);
  byId("unlisted").textContent = groupSize > members.rows.length ? `The strangest ${members.rows.length} are listed.` : "";
}

function show(next) {
  state = next;
  showProgress(state);
  showEnd(state.row ? "" : "Every row on offer has a verdict.");
  if (state.row) showRow(state.row);
  for (const button of actions) {
    const isPossible = button.dataset.action === "undo" ? state.canUndo : state.row && !button.closest("[hidden]");
    button.disabled = !isPossible;
  }
  scrollTo(0, 0);
}

function showEnd(message) {
  byId("end").textContent = message;
  byId("end").hidden = !message;
  byId("row").hidden = Boolean(message);
}

// `then` gets the server's answer, unless that is an error.
async function ask(address, method, then) {
  if (isBusy) return;
  isBusy = true;
  let fault = "";
  try {
    const answer = await fetch(address, { method });
    if (answer.status === 409) {
      show(await answer.json());
      fault = "That was not done, since another tab had moved on. This is the current row.";
    } else if (answer.ok) await then(answer);
    else fault = `That was not done. ${await answer.text()}`;
  } catch {
    fault = "odga does not answer. Your confirmed verdicts are safe: run the command again, and open its new address.";
  }
  byId("fault").textContent = fault;
  byId("fault").hidden = !fault;
  if (fault) byId("status").textContent = "";
  isBusy = false;
}

function act({ action, group }) {
  if (!state) return;
  const isGroup = group !== undefined;
  const subject = isGroup ? counted(state.row.groupSize, "row") : state.row?.title;
  const done = { undo: "Undone.", skip: `${subject} skipped.` }[action] ?? `Saved. ${subject}: ${action}.`;
  ask(withToken(`steps/${state.step}/${action}`) + (isGroup ? "&group" : ""), "POST", async (answer) => {
    show(await answer.json());
    byId("status").textContent = done;
  });
}

for (const button of actions) {
  // The second half of a double click would judge the next row.
  button.addEventListener("click", (event) => event.detail < 2 && act(button.dataset));
}

addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  // By Shift and not by case, so that Caps Lock does not judge a whole group.
  const key = event.shiftKey ? event.key.toUpperCase() : event.key.toLowerCase();
  actions.find((button) => button.dataset.key === key)?.click();
});

for (const link of document.querySelectorAll("[data-file]")) link.href = withToken(link.dataset.file);

byId("save")?.addEventListener("click", () =>
  ask(withToken("save"), "POST", () => (byId("status").textContent = byId("save").dataset.saved)),
);

byId("finish").addEventListener("click", () =>
  ask(withToken("finish"), "POST", () => {
    showEnd(`Finished. ${byId("save")?.dataset.saved ?? ""} You can close this page.`);
    byId("keys").hidden = byId("ways-out").hidden = true;
    state = null;
  }),
);

ask(withToken("state"), "GET", async (answer) => show(await answer.json()));
