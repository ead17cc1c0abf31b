"""What the doors share: the request's context, middleware and error responses."""
