"""Signing in, and managing who may."""
