// This module keeps games in the browser. Each tab has its own game in sessionStorage, which survives a reload. The
// latest games of all the tabs are also in localStorage, which survives a closed tab and a new game.

const [CURRENT, EARLIER, LAUNCH] = ["selfplay-game-2", "selfplay-games-2", "selfplay-game-1-launch"];
const FILE = "selfplay-file-1";
const GAMES_KEPT = 30;

export const hasMoves = (game) => game?.nodes.some((node) => node.move && !node.isChance) ?? false;
export const earlierGames = () => JSON.parse(localStorage.getItem(EARLIER)) ?? [];

// A game from a file is safe in that file, until moves or comments are added to it.
export const hasOwnWork = (game) => game.nodes.some((node) => node.isEdited)
  || (hasMoves(game) && game.nodes.slice(game.recorded + 1).some((node) => !node.isFromFile));

export function store(game) {
  const games = earlierGames();
  const isMissing = ({ move, parent }, id) => game.nodes[id]?.move !== move || game.nodes[id]?.parent !== parent;
  // If another tab has played on in this game, the two become separate games.
  if (games.find(({ id }) => id === game.id)?.nodes.some(isMissing)) game.id = Date.now();
  sessionStorage.setItem(CURRENT, JSON.stringify(game));
  if (!hasOwnWork(game)) return;
  localStorage.setItem(EARLIER, JSON.stringify([game, ...games.filter(({ id }) => id !== game.id)].slice(0, GAMES_KEPT)));
}

export const storedGame = () => JSON.parse(sessionStorage.getItem(CURRENT));

// The games of the last file would not fit in localStorage.
export const storeFile = async (file) => (await caches.open(FILE)).put(FILE, Response.json(file));
export const storedFile = async () => (await caches.match(FILE))?.json();

// Say whether the server has been started with another game or player since this tab last asked.
export function isNewLaunch(first) {
  const before = sessionStorage.getItem(LAUNCH);
  sessionStorage.setItem(LAUNCH, JSON.stringify(first));
  return before !== JSON.stringify(first);
}
