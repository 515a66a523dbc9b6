"""The web server's side of the app: who may connect, and the pages shown before sign-in."""
