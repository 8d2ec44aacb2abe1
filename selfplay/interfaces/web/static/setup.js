// This dialog sets up a new game, or one that goes on from a position of the current game.

import { $, ask, showText } from "./dom.js";

const WATCH = "watch";

export const keepsOwnLimit = (setup, game, player) => setup.keepsOwnLimit?.join() === [game, player].join();

function fillSelect(select, choices, chosen) {
  select.replaceChildren(...choices.map(([value, text]) => new Option(text ?? value, value, false, value === chosen)));
}

// A narrow list cuts off the end of a name, so a checkpoint's generation goes before its folder.
const playerChoice = (name) => [name, name.replace(/^(.+)\/([^/]+)$/, "$2 in $1")];

// `from` holds the `game`, `start` and `moves` to go on from, and the `side` to move there.
export async function openSetup(current, begin, from) {
  const [dialog, setup] = [$("#setup"), await ask("setup")];
  const [form, error, submit] = [$("form", dialog), $(".error", dialog), $(".primary", dialog)];
  const { game, size, you, player, rival, strength, start } = form.elements;
  const report = (work) => work().then(() => showText(error, ""), (failure) => showText(error, failure.message));
  let wanted; // This is the name of the chosen game in its chosen size.
  let sides;

  function showRoles() {
    const isWatching = you.value === WATCH;
    $("#player-row span").textContent = isWatching ? sides[0] : "Opponent";
    $("#rival-row span").textContent = sides[1];
    $("#rival-row").hidden = !isWatching;
    strength.disabled = !isWatching && keepsOwnLimit(setup, wanted, player.value);
  }

  // Until the answer comes, the listed players are those of another game, so the game cannot be started.
  async function showGame(name) {
    [wanted, submit.disabled] = [name, true];
    const about = await ask("game", { game: name });
    if (name !== wanted) return;
    const [first, second] = name === current.game ? current.players.filter(Boolean) : [];
    const seat = from && current.names ? from.side : current.players.indexOf(null);
    const sizes = about.sizes.map((each) => [each.name, each.about]);
    sides = about.sideNames;
    fillSelect(size, about.sizes.some((each) => each.name === name) ? sizes : [[name], ...sizes], name);
    $("#size-row").hidden = !sizes.length || Boolean(from);
    fillSelect(you, [["0", `play ${sides[0]} (first)`], ["1", `play ${sides[1]}`], [WATCH, "watch two players"]], you.value || (seat < 0 ? WATCH : `${seat}`));
    fillSelect(player, about.players.map(playerChoice), first);
    fillSelect(rival, about.players.map(playerChoice), second ?? about.players[1]);
    fillSelect(strength, about.strengths.map((each) => [each.name, `${each.name} (${each.about})`]), strength.value || current.strength);
    start.placeholder = about.start || "the moves so far";
    submit.disabled = false;
    showRoles();
  }

  async function startGame() {
    const name = wanted;
    const players = { 0: [null, player.value], 1: [player.value, null], [WATCH]: [player.value, rival.value] }[you.value];
    const position = from ?? { start: (await ask("position", { game: name, start: start.value })).text };
    dialog.close();
    begin({ game: name, start: position.start, moves: position.moves, players, strength: strength.value });
  }

  const isOffered = (name) => ask("game", { game: name }).then(() => true, () => false);
  const initial = from || await isOffered(current.game) ? current.game : setup.first.game;
  $("h2", dialog).textContent = from ? "Play on from here" : "New game";
  $("#game-row").hidden = $("#start-row").hidden = Boolean(from);
  you.value = start.value = "";
  fillSelect(game, [...new Set([...setup.games, initial])].map((name) => [name]), initial);
  game.onchange = size.onchange = ({ target }) => report(() => showGame(target.value));
  you.onchange = player.onchange = showRoles;
  form.onsubmit = (event) => {
    event.preventDefault();
    if (!submit.disabled) report(startGame);
  };
  await report(() => showGame(initial));
  dialog.showModal();
}
