"""Server rows: registering the configured ones, those that admins add, status and leases."""
