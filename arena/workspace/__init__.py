"""The admin as a workspace: its order, and its front page."""
