// A game's moves form a tree, so that no move is ever lost. This module reads and extends that tree.
//
// `game.nodes` lists the positions, and a node's id is its place there. Node 0 is the start. Every other node has its
// `parent` and the `move` that leads to it. A node's first child continues its line, and the others begin side lines.
// In a game from a file, the nodes 1 to `game.recorded` are the file's moves, which stay the main line.
// The nodes of the file's variations have `isFromFile`.

// These are the annotations of a line, each keyed by ply, and the fields of a node that hold them.
const ANNOTATIONS = { comments: "comment", marks: "mark", unplayed: "unplayed", properties: "properties", cube: "cube" };

const annotationsAt = (line, ply) => Object.fromEntries(Object.entries(ANNOTATIONS).map(([name, field]) => [field, line[name]?.[ply]]));

// Return the nodes of a line, as the server describes it. A side line's first node also holds what stands `before` its
// first move, and its `result` and `tags`.
export function newNodes(main) {
  const nodes = [{ children: [], ...annotationsAt(main, 0) }];
  function add(line, from, isSideLine) {
    const ids = [from];
    for (const move of line.moves ?? []) {
      nodes[ids.at(-1)].children.push(nodes.length);
      ids.push(nodes.push({ parent: ids.at(-1), move, children: [], isFromFile: isSideLine, ...annotationsAt(line, ids.length) }) - 1);
    }
    if (isSideLine) Object.assign(nodes[ids[1]], { before: annotationsAt(line, 0), result: line.result, tags: line.tags });
    nodes[ids.at(-1)].sequels = line.unplayed?.[ids.length]; // These go on after the last move.
    for (const side of line.variations ?? []) add(side, ids[side.ply - 1], true);
  }
  add(main, 0, false);
  return nodes;
}

// Return the ids of the moves that lead from the start to a node.
export function pathTo({ nodes }, id) {
  const path = [];
  for (; id; id = nodes[id].parent) path.push(id);
  return path.reverse();
}

export const movesOf = ({ nodes }, ids) => ids.map((id) => nodes[id].move);

// Return the id of the node that continues a node's line, if there is one.
export const nextOf = ({ nodes, recorded }, id) => (id && id === recorded ? undefined : nodes[id].children[0]);

// Return the ids of the moves that follow a node, to the end of its line.
export function lineAfter(game, id) {
  const line = [];
  while ((id = nextOf(game, id))) line.push(id);
  return line;
}

export const mainLine = (game) => lineAfter(game, 0);

// Return the last node of the main line on the way to a node. It is that node itself if it is on the main line.
export function forkOf(game, id) {
  const main = mainLine(game);
  return pathTo(game, id).findLast((each, ply) => main[ply] === each) ?? 0;
}

// Return the side lines that could replace a move. Moves that go on after a file's last one count as such a line.
export function sideLinesAt(game, id) {
  const { parent, children } = game.nodes[id];
  const whole = (first) => [first, ...lineAfter(game, first)];
  const instead = nextOf(game, parent) === id ? game.nodes[parent].children.slice(1) : [];
  return { instead: instead.map(whole), after: id === game.recorded ? children.map(whole) : [] };
}

// Return the id of the node that a move leads to, adding it if it is new, and promote it.
export function follow(game, parent, move) {
  const { nodes } = game;
  let id = nodes[parent].children.find((child) => nodes[child].move === move);
  if (!id) nodes[parent].children.push(id = nodes.push({ parent, move, children: [] }) - 1);
  promote(game, id);
  return id;
}

// Make the moves up to a node the main line, unless the main line is a file's.
export function promote(game, id) {
  for (const each of game.recorded ? [] : pathTo(game, id)) {
    const above = game.nodes[game.nodes[each].parent];
    above.children = [each, ...above.children.filter((child) => child !== each)];
  }
}

// Return a line in the form that the server saves. `before` holds the annotations before its first move.
export function written(game, line, before = game.nodes[line[0]].before) {
  const variations = line.flatMap((id, index) => {
    const { instead, after } = sideLinesAt(game, id);
    const lines = [...instead.map((side) => written(game, side)), ...after.map((side) => goingOn(game, id, side))];
    return lines.map((side) => ({ ply: index + 1, ...side }));
  });
  const nodes = [before ?? {}, ...line.map((id) => ({ ...game.nodes[id], mark: markOf(game.nodes[id]) }))];
  const byPly = (field) => Object.fromEntries(nodes.map((node, ply) => [ply, node[field] || undefined]));
  const annotations = Object.fromEntries(Object.entries(ANNOTATIONS).map(([name, field]) => [name, byPly(field)]));
  annotations.unplayed[nodes.length] = nodes.at(-1).sequels;
  return { moves: movesOf(game, line), variations, result: nodes[1]?.result, tags: nodes[1]?.tags, ...annotations };
}

// A file's own mark comes before that of the review.
export const markOf = ({ mark, review }) => mark ?? review?.mark ?? "";

// A variation must replace a move, so one that goes on after the last move repeats that move first.
function goingOn(game, last, line) {
  const { moves, variations, ...rest } = written(game, line);
  const later = (byPly) => Object.fromEntries(Object.entries(byPly).map(([ply, value]) => [Number(ply) + 1, value]));
  const annotations = Object.fromEntries(Object.keys(ANNOTATIONS).map((name) => [name, later(rest[name])]));
  return { moves: [game.nodes[last].move, ...moves], variations: variations.map((side) => ({ ...side, ply: side.ply + 1 })), ...annotations };
}
