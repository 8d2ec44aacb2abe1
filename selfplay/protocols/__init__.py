"""The engine protocols, Hub and UCI: their messages, and the clients that ask another program for its moves."""
