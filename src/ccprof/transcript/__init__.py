"""Everything that knows the format of Claude Code's transcripts."""
