"""What a user does, written once for both the app and the command line."""
