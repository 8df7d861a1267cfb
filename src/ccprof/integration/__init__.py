"""What runs inside Claude Code, and the set-up that puts it there."""
