"""Connecting an editor to the gateway."""

from fastapi import APIRouter

router = APIRouter()
