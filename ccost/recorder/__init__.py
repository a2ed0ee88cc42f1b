"""Write an app's model calls to a usage log. It runs inside the app, so it imports little."""
