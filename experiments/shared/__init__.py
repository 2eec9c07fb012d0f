"""What several studies use. Nothing here is a script."""
