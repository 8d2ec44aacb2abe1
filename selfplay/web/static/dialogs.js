// These dialogs set up a new game, and choose a game from an uploaded file.

import { $, ask, element, showText } from "./dom.js";

const WATCH = "watch";

for (const button of document.querySelectorAll("dialog .cancel")) button.onclick = () => button.closest("dialog").close();

export const keepsOwnLimit = (setup, game, player) => setup.keepsOwnLimit?.join() === [game, player].join();

function fillSelect(select, choices, chosen) {
  select.replaceChildren(...choices.map(([value, text]) => new Option(text ?? value, value, false, value === chosen)));
}

export async function openSetup(current, begin) {
  const [dialog, setup] = [$("#setup"), await ask("setup")];
  const [form, error] = [$("form", dialog), $(".error", dialog)];
  const { game, you, player, rival, strength, start } = form.elements;
  const report = (work) => work().then(() => showText(error, ""), (failure) => showText(error, failure.message));
  let sides;

  function showRoles() {
    const isWatching = you.value === WATCH;
    $("#player-row span").textContent = isWatching ? sides[0] : "Opponent";
    $("#rival-row span").textContent = sides[1];
    $("#rival-row").hidden = !isWatching;
    strength.disabled = !isWatching && keepsOwnLimit(setup, game.value, player.value);
  }

  async function showGame() {
    const about = await ask("game", { game: game.value });
    const [first, second] = game.value === current.game ? current.players.filter(Boolean) : [];
    const seat = current.players.indexOf(null);
    sides = about.sides;
    fillSelect(you, [["0", `play ${sides[0]} (first)`], ["1", `play ${sides[1]}`], [WATCH, "watch two players"]], you.value || (seat < 0 ? WATCH : `${seat}`));
    fillSelect(player, about.players.map((name) => [name]), first);
    fillSelect(rival, about.players.map((name) => [name]), second ?? about.players[1]);
    Object.assign(start, { value: "", placeholder: about.start || "the moves so far" });
    showRoles();
  }

  fillSelect(game, setup.games.map((name) => [name]), current.game);
  fillSelect(strength, setup.strengths.map(({ name, about }) => [name, `${name} (${about})`]), current.strength);
  game.onchange = () => report(showGame);
  you.onchange = player.onchange = showRoles;
  form.onsubmit = (event) => {
    event.preventDefault();
    report(async () => {
      const { text } = await ask("position", { game: game.value, start: start.value });
      const players = { 0: [null, player.value], 1: [player.value, null], [WATCH]: [player.value, rival.value] }[you.value];
      dialog.close();
      begin({ game: game.value, start: text, players, strength: strength.value });
    });
  };
  await report(showGame);
  dialog.showModal();
}

export async function openFile(file, begin) {
  const { games, problems } = await ask(`upload?name=${encodeURIComponent(file.name)}`, file);
  if (games.length === 1 && !problems.length) return begin(games[0]);
  const dialog = $("#pick");
  $("#found").replaceChildren(...games.map((game) => {
    const onclick = () => {
      dialog.close();
      begin(game);
    };
    return element("button", { onclick }, [game.names.join(" – "), game.tags.Event, game.tags.Result].filter(Boolean).join(" · "));
  }));
  showText($(".error", dialog), problems.join("\n"));
  dialog.showModal();
}
