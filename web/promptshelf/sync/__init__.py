"""Keeps the catalog current: schedules each server's refresh, compares, records and captures."""
