// This dialog lists games to open: those of the last file that was read, and the earlier games of this browser.

import { $, ask, element, showText } from "./dom.js";
import { eventOf, namesOf, resultOf } from "./panels.js";
import { earlierGames, hasMoves, hasOwnWork, storedFile, storeFile } from "./storage.js";
import { mainLine } from "./tree.js";

const ROWS_AT_ONCE = 100; // More are added as the list is scrolled.

let file;

export async function openFile(chosen, current, begin, resume) {
  showText($("#reading"), `Reading ${chosen.name}…`);
  try {
    file = await ask(`upload?name=${encodeURIComponent(chosen.name)}`, chosen);
  } finally {
    showText($("#reading"), "");
  }
  storeFile(file).catch(() => {}); // If the browser has no room, the file itself is still there.
  $("#search").value = "";
  if (file.games.length === 1 && !file.problems.length && !hasMoves(current)) return begin(file.games[0]);
  return openGames(current, begin, resume, { onlyFile: true });
}

export async function openGames(current, begin, resume, { onlyFile = false } = {}) {
  file ??= await storedFile() ?? { games: [], problems: [] };
  const [dialog, list] = [$("#pick"), $("#found")];
  const earlier = onlyFile ? [] : earlierGames().filter(({ id }) => id !== current.id);
  const rows = [
    ...earlier.map((game) => ({ game, number: "", open: resume, result: resultOf(game.recorded ? game : game.nodes[mainLine(game).at(-1) ?? 0].end ?? {}), about: `${game.game}, ${mainLine(game).length} plies, ${new Date(game.id).toLocaleString()}` })),
    ...file.games.map((game) => ({ game, number: `${game.number}`, open: begin, result: resultOf(game), about: eventOf(game) })),
  ].map((row) => ({ ...row, names: namesOf(row.game).join(" – ") }));
  let matching;

  function addRows() {
    list.append(...matching.slice(list.children.length, list.children.length + ROWS_AT_ONCE).map(({ game, number, names, about, result, open }) => {
      const onclick = () => {
        dialog.close();
        open(game);
      };
      const parts = [element("span", {}, number), element("b", {}, names), element("span", {}, result), element("small", {}, about)];
      return element("button", { onclick, title: `${names}\n${about}` }, ...parts);
    }));
  }

  // Every word must be found. A game whose number is the whole search comes first.
  function search() {
    const plain = (text) => text.toLowerCase().replaceAll("–", "-");
    const [typed, textOf] = [plain($("#search").value.trim()), (row) => plain(`${row.names} ${row.about} ${row.result}`)];
    const numbered = rows.filter(({ number }) => typed && number === typed.replace(/^#|,/g, ""));
    matching = [...new Set([...numbered, ...rows.filter((row) => typed.split(/\s+/).every((word) => textOf(row).includes(word)))])];
    $("#count").textContent = rows.length ? `${matching.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")} games` : "There are no earlier games.";
    list.replaceChildren();
    addRows();
  }

  $("#search").oninput = search;
  list.onscroll = () => list.scrollTop + 2 * list.clientHeight > list.scrollHeight && addRows();
  search();
  $("#replacing").hidden = !hasOwnWork(current);
  showText($(".error", dialog), file.problems.join("\n"));
  dialog.showModal();
}
