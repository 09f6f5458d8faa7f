"""Results for a terminal, as JSON, and for GitHub."""
