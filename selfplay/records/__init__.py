"""This package reads and writes game records: PGN for chess, SGF for Go and Hex, .mat for backgammon, or else PDN.

A file is read in these steps:

1. `tokens` splits the text into tokens, such as tags, comments and words.
2. `grammar` groups the tokens into games, each a `written.WrittenGame` whose moves are still unchecked text. It uses
   `words` to recognise the shapes of moves and results, and `prose` to tell games from the text around them.
3. `moves` plays each game's written moves by the rules, and expands abbreviated ones.
4. `reader` runs the steps above, and yields a `record.Record` or a problem for each game.
5. `audit` totals those results for `selfplay replay`.

`writer` turns a `Record` back into text. The modules `sgf` and `mat` do steps 1 and 2, and the writing, for theirs.
"""
