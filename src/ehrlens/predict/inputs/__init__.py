"""From a user's file and its description to features and labels."""
