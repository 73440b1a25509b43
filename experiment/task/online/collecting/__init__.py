"""Turning the journals of online participants into ordinary records and rows."""
