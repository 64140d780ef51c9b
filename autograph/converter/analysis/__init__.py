"""Questions about syntax trees. Nothing here changes a tree."""
