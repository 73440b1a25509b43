"""Turning browsers' journals into ordinary runs."""
