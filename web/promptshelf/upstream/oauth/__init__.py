"""OAuth with a protected server."""
