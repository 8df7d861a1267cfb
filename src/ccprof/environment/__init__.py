"""What lies outside the transcripts: our configuration, Claude Code's settings, git."""
